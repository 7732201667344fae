//! The branches of the schema.org hierarchy that checks ask about.

use super::Entity;

const DEALERS: &str = "AutoDealer MotorcycleDealer";
const VEHICLES: &str = "Vehicle Car Motorcycle MotorizedBicycle BusOrCoach";
const PRODUCTS: &str = "Product ProductGroup ProductModel IndividualProduct SomeProducts";
const ORGANIZATIONS: &str = "Corporation NGO Airline Consortium Cooperative OnlineBusiness \
    OnlineStore OnlineMarketplace CollegeOrUniversity School HighSchool MusicGroup PerformingGroup \
    PoliticalParty Project SportsTeam WorkersUnion LibrarySystem";
const LOCAL_BUSINESSES: &str = "AutoBodyShop AutoRental AutoRepair AutoWash GasStation \
    MotorcycleRepair AnimalShelter ChildCare Dentist DryCleaningOrLaundry EmploymentAgency \
    FinancialService AccountingService BankOrCreditUnion InsuranceAgency FoodEstablishment Bakery \
    BarOrPub Brewery CafeOrCoffeeShop Distillery FastFoodRestaurant IceCreamShop Restaurant Winery \
    BeautySalon DaySpa HairSalon HealthClub NailSalon Electrician GeneralContractor HousePainter \
    Locksmith MovingCompany Plumber RoofingContractor LegalService Attorney Notary Library Hotel \
    Hostel Motel Resort BedAndBreakfast Campground MedicalClinic Hospital Optician Pharmacy \
    Physician ProfessionalService RealEstateAgent SelfStorage ShoppingCenter ExerciseGym \
    SportsActivityLocation SportsClub TravelAgency Florist HobbyShop PawnShop TireShop ArtGallery";

impl Entity<'_> {
    pub fn is_dealer(self) -> bool {
        self.is_among(DEALERS)
    }

    pub fn is_vehicle(self) -> bool {
        self.is_among(VEHICLES)
            || self.is_among(PRODUCTS)
                && (self.has("vehicleIdentificationNumber") || self.has("mileageFromOdometer"))
    }

    pub fn is_product(self) -> bool {
        self.is_among(PRODUCTS) || self.is_among(VEHICLES)
    }

    /// A business with premises.
    pub fn is_local_business(self) -> bool {
        let by_ending = |name: &str| {
            (name.ends_with("Business") || name.ends_with("Store")) && !name.starts_with("Online")
        };
        self.is_dealer()
            || self.is("LocalBusiness")
            || self.types().any(by_ending)
            || self.is_among(LOCAL_BUSINESSES)
    }

    pub fn is_organization(self) -> bool {
        self.is("Organization")
            || self.types().any(|name| name.ends_with("Organization"))
            || self.is_among(ORGANIZATIONS)
            || self.is_local_business()
    }

    fn is_among(self, names: &str) -> bool {
        let names = || names.as_bytes().split(|byte| *byte == b' ');
        self.types().any(|own| names().any(|name| name.eq_ignore_ascii_case(own.as_bytes())))
    }
}
