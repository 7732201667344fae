//! The pages that say who runs a site, how to reach them, and what becomes of a visitor's data.

use crawlsight_facts::Gap;
use crawlsight_facts::http::scope::path_of;
use crawlsight_facts::text::LazyRegex;
use url::Url;

use super::links::{
    Anchor, MAX_PHRASE_BYTES, anchors, follow, home, is_among, is_related, knows_language,
    sees_home_links,
};
use super::{FollowedLink, State};
use crate::crawl::lookup::Lookup;
use crate::crawl::survey::Visit;
use crate::text::words;

const MAX_TRIES: usize = 2;
const MAX_ENTRIES: usize = 5000;
/// Under these, a page called `about` or `privacy` is about something else.
const OTHER_SUBJECTS: &str = "blog|news|posts|articles|tag|tags|topic|topics|category|categories|\
    product|products|collections|docs|wiki|r|user|users";
const OTHER_LEGAL: &str = "cookies|cookie policy|cookie notice|legal notice|disclaimer|imprint|\
    impressum|cookie richtlinie|mentions légales|mentions legales|política de cookies|\
    politica de cookies|note legali|cookiebeleid";

/// A law firm's or a baker's page may be called so.
const ALSO_SUBJECTS: &str = "legal|cookies";

/// What a legal notice says of the site itself. Of text in lower case.
static SMALL_PRINT: LazyRegex = LazyRegex::new(
    "th(?:is|ese) (?:web ?site|site|terms|policy|notice)|our (?:web ?)?site|personal (?:data|information)\
     |(?:use|set|store)s? cookies|all rights|terms of|privacy policy|not liable|no liability|registered (?:in|office)\
     |sitio web|este sitio|este site|ce site|diese[r]? (?:web)?(?:seite|site)|questo sito|deze website|datos personales",
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrustPage {
    About,
    Contact,
    Privacy,
    /// Asked only of a site with an agent endpoint.
    Terms,
}

impl TrustPage {
    /// Those that any site should have.
    pub const ALL: [Self; 3] = [Self::About, Self::Contact, Self::Privacy];

    pub fn name(self) -> &'static str {
        match self {
            Self::About => "about",
            Self::Contact => "contact",
            Self::Privacy => "privacy",
            Self::Terms => "terms",
        }
    }

    /// What links and paths call it, with spaces between words.
    fn names(self) -> &'static str {
        match self {
            Self::About => {
                "about|about us|aboutus|about me|company|our company|our story|who we are|our mission|\
                 über uns|uber uns|ueber uns|unternehmen|wir über uns|à propos|a propos|qui sommes nous|\
                 quiénes somos|quienes somos|sobre nosotros|nosotros|acerca de|chi siamo|sobre|sobre nós|\
                 quem somos|over ons|o nas|o firmie|会社概要|企業情報|会社情報|关于我们|關於我們|\
                 о нас|о компании|о проекте|hakkımızda|hakkimizda|hakkında|hakkinda|kurumsal|회사소개|회사 소개|소개|\
                 über mich|ueber mich|sobre mí|sobre mim|over mij|o mnie|à propos de nous|運営会社|关于"
            }
            Self::Contact => {
                "contact|contacts|contact us|contactus|contact me|contact sales|contact support|\
                 contact information|get in touch|kontakt|impressum|nous contacter|contactez nous|contacto|\
                 contáctanos|contactanos|contatti|contattaci|contato|fale conosco|お問い合わせ|お問合せ|\
                 联系我们|聯絡我們|contactos|contatos|контакты|обратная связь|iletişim|iletisim|i letişim|\
                 bize ulaşın|문의|문의하기|お問合わせ|联系方式"
            }
            Self::Privacy => {
                "privacy|privacy policy|privacypolicy|privacy notice|privacy statement|privacy center|\
                 privacy hub|privacy and security|privacy security|privacy and security notice|security privacy|\
                 privacy and cookies|privacy cookies|data protection|data privacy|datenschutz|\
                 datenschutzerklärung|datenschutzerklaerung|datenschutzhinweise|confidentialité|confidentialite|\
                 politique de confidentialité|politique de confidentialite|données personnelles|privacidad|\
                 política de privacidad|politica de privacidad|aviso de privacidad|informativa privacy|\
                 informativa sulla privacy|privacidade|política de privacidade|politica de privacidade|\
                 privacybeleid|privacyverklaring|polityka prywatności|polityka prywatnosci|\
                 プライバシーポリシー|個人情報保護方針|隐私政策|隱私權政策|\
                 политика конфиденциальности|конфиденциальность|gizlilik|gizlilik politikası|\
                 gizlilik politikasi|gizlilik ilkesi|kvkk|개인정보처리방침|개인정보 처리방침"
            }
            Self::Terms => {
                "terms|tos|terms of service|terms of use|terms and conditions|terms conditions|termsofservice|\
                 termsofuse|legal terms|api terms|developer terms|service terms|website terms|site terms|\
                 conditions of use|user agreement|customer agreement|services agreement|legal|agb|\
                 nutzungsbedingungen|allgemeine geschäftsbedingungen|cgu|cgv|conditions générales|\
                 conditions d utilisation|conditions générales d utilisation|términos y condiciones|\
                 terminos y condiciones|términos de uso|condiciones de uso|aviso legal|termini e condizioni|\
                 termini di servizio|termos de uso|termos de serviço|termos e condições|voorwaarden|\
                 algemene voorwaarden|gebruiksvoorwaarden|regulamin|利用規約|服务条款|使用条款|服務條款|\
                 пользовательское соглашение|условия использования|kullanım koşulları|kullanim kosullari|\
                 kullanım şartları|이용약관"
            }
        }
    }

    fn is_called(self, text: &str) -> bool {
        text.len() <= MAX_PHRASE_BYTES
            && is_among(self.names(), &words(text).collect::<Vec<_>>().join(" "))
    }
}

/// The best page of a kind that links or sitemaps name. None where nothing names one.
pub fn trust_page<'a>(
    lookup: &Lookup<'a>,
    kind: TrustPage,
) -> Result<Option<FollowedLink<'a>>, Gap> {
    let home = &home(lookup)?.url;
    let by_path = |anchor: &Anchor| {
        let segments: Vec<_> = anchor.segments().take(4).collect();
        segments.len() <= 3
            && segments.last().is_some_and(|last| kind.is_called(last))
            && is_related(lookup, anchor.url)
    };
    let by_text = |anchor: &Anchor| {
        let is_named = kind.is_called(&anchor.text) || is_about_us(lookup, kind, &anchor.text);
        // A group's privacy page is often its parent's, but a captcha links to its vendor's.
        is_named && anchor.url.host_str() != Some("policies.google.com")
    };
    let is_page = |anchor: &Anchor| {
        lookup.survey.scope.locate(anchor.url) != *home
            && !anchor.segments().take(1).any(|it| is_among(OTHER_SUBJECTS, it))
    };
    let mut linked: Vec<_> =
        anchors(lookup).filter(|it| (by_text(it) || by_path(it)) && is_page(it)).take(50).collect();
    linked.sort_by_key(|it| (!is_related(lookup, it.url), !by_text(it), !by_path(it)));
    let mut urls: Vec<Url> = linked.into_iter().map(|it| it.url.clone()).collect();
    if urls.is_empty() {
        let is_one = |url: &Url| [Anchor::new(url, "")].iter().all(|it| by_path(it) && is_page(it));
        urls.extend(listed(lookup, kind).find(is_one));
    }
    urls.dedup();
    let mut best: Option<FollowedLink> = None;
    for url in urls.iter().take(MAX_TRIES) {
        if best
            .as_ref()
            .is_none_or(|followed| matches!(followed.state, State::Dead(_) | State::SignIn(_)))
        {
            best = best.into_iter().chain([follow(lookup, url)]).min_by_key(FollowedLink::rank);
        }
    }
    if best.is_none() {
        sees_home_links(lookup)?;
        knows_language(lookup, "such pages' names")?;
    }
    Ok(best)
}

/// The id of the home page's own section of a kind, if a link there leads to one.
pub fn trust_section<'a>(lookup: &Lookup<'a>, kind: TrustPage) -> Option<&'a str> {
    let mut sections = home(lookup).ok()?.accessibility().ok()?.sections.iter();
    let found =
        sections.find(|it| kind.is_called(&it.label.to_lowercase()) || kind.is_called(&it.id));
    found.map(|section| section.id.as_str())
}

/// Whether a page is a privacy policy, terms or the like, by its path or by a link to it.
pub fn is_legal_page(lookup: &Lookup, visit: &Visit) -> bool {
    let plain = |text: &str| words(text).collect::<Vec<_>>().join(" ");
    let is_named = |text: &str| {
        let is_legal =
            [TrustPage::Privacy, TrustPage::Terms].iter().any(|kind| kind.is_called(text))
                || is_among(OTHER_LEGAL, &plain(text));
        is_legal && (!is_among(ALSO_SUBJECTS, &plain(text)) || is_small_print(visit))
    };
    let mut links = anchors(lookup).filter(|it| path_of(it.url) == visit.path);
    !visit.is_key
        && (Anchor::new(&visit.url, "").segments().last().is_some_and(is_named)
            || links.any(|link| is_named(&link.text)))
}

fn is_small_print(visit: &Visit) -> bool {
    let Some(page) = visit.answer.served().ok().and_then(|reply| reply.page().ok()) else {
        return true;
    };
    let own = page.blocks.iter().filter(|it| !it.zone.chrome && !it.zone.linked);
    own.take(MAX_ENTRIES).any(|block| SMALL_PRINT.is_match(&block.text.to_lowercase()))
}

/// Whether one of the pages that were read links to a URL.
pub fn is_linked(lookup: &Lookup, url: &Url) -> bool {
    let pages = lookup.survey.pages.iter().filter(|visit| visit.url != *url);
    let pages = pages.filter_map(|visit| visit.answer.served().ok()?.page().ok());
    let bare = |url: &Url| url.path().trim_end_matches(".html").trim_end_matches('/').to_owned();
    let wanted = bare(url);
    pages.flat_map(|page| &page.links).any(|link| bare(&link.url) == wanted)
}

/// "About Acme", where the site's host name says Acme.
fn is_about_us(lookup: &Lookup, kind: TrustPage, text: &str) -> bool {
    let Some(name) = text.strip_prefix(kind.name()).and_then(|it| it.strip_prefix(' ')) else {
        return false;
    };
    let name = name.trim_start_matches("the ").replace(' ', "");
    lookup.survey.domains().flat_map(|host| host.rsplit('.').skip(1)).any(|label| label == name)
}

fn listed<'a>(lookup: &Lookup<'a>, kind: TrustPage) -> impl Iterator<Item = Url> + use<'a> {
    let sitemaps = lookup.survey.sitemaps.iter().filter_map(|it| it.file.as_ref().ok());
    let entries = sitemaps.flat_map(|sitemap| &sitemap.pages).take(MAX_ENTRIES);
    let may_be = move |loc: &&String| {
        let last = loc.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        kind.is_called(last.split('.').next().unwrap_or(last))
    };
    entries.map(|entry| &entry.loc).filter(may_be).filter_map(|loc| Url::parse(loc).ok())
}
