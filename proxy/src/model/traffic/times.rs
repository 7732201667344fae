//! A distribution of answer times that can be added to another.

/// So a quantile is within 9% of the true one.
const BUCKETS_A_DOUBLING: f64 = 4.0;

/// How many times fell in each bucket, for those that have any, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Times(Vec<(u8, u32)>);

impl Times {
    pub fn note(&mut self, millis: f64) {
        self.add_to(bucket_of(millis), 1);
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|&(bucket, count)| self.add_to(bucket, count));
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|(_, count)| u64::from(*count)).sum()
    }

    /// How many took about so long, or longer.
    pub fn count_from(&self, millis: u64) -> u64 {
        let slower = self.0.iter().filter(|(bucket, _)| *bucket >= bucket_of(millis as f64));
        slower.map(|(_, count)| u64::from(*count)).sum()
    }

    /// In milliseconds. None if no request had a time.
    pub fn quantile(&self, share: f64) -> Option<u64> {
        let (rank, mut seen) = ((self.count() as f64 * share).ceil() as u64, 0);
        let (bucket, _) = self.0.iter().find(|(_, count)| {
            seen += u64::from(*count);
            seen >= rank
        })?;
        Some((f64::from(*bucket) / BUCKETS_A_DOUBLING).exp2().round() as u64)
    }

    /// The stored form: each bucket, and then its count in four bytes, lowest first.
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes = |(bucket, count): &(u8, u32)| [*bucket].into_iter().chain(count.to_le_bytes());
        self.0.iter().flat_map(bytes).collect()
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) {
        for &[bucket, count @ ..] in bytes.as_chunks::<5>().0 {
            self.add_to(bucket, u32::from_le_bytes(count));
        }
    }

    /// Each bucket that has any, with its count.
    pub fn buckets(&self) -> &[(u8, u32)] {
        &self.0
    }

    /// The first bucket that [`Times::count_from`] counts.
    pub fn bucket_from(millis: u64) -> u8 {
        bucket_of(millis as f64)
    }

    pub fn add_to(&mut self, bucket: u8, count: u32) {
        match self.0.binary_search_by_key(&bucket, |(bucket, _)| *bucket) {
            Ok(at) => self.0[at].1 = self.0[at].1.saturating_add(count),
            Err(at) => self.0.insert(at, (bucket, count)),
        }
    }
}

fn bucket_of(millis: f64) -> u8 {
    (millis.max(1.0).log2() * BUCKETS_A_DOUBLING).round() as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_within_a_tenth_and_survive_the_store() {
        let (mut times, mut read) = (Times::default(), Times::default());
        assert_eq!(times.quantile(0.5), None);
        (1..=2000).for_each(|millis| times.note(millis.into()));
        read.add_bytes(&times.to_bytes());
        read.add(&times);
        assert_eq!(read.count(), 4000);
        for (share, exact) in [(0.5, 1000), (0.95, 1900), (0.01, 20)] {
            assert!(read.quantile(share).unwrap().abs_diff(exact) * 10 <= exact, "{share}");
        }
    }
}
