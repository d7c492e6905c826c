//! Seeded splits into training and test rows.

use super::Dataset;
use crate::random::{self, SliceRandom};
use crate::{Classes, Error, Outcome, Result};

impl<O: Outcome> Dataset<'_, O> {
    /// Draws `test_share` of the rows at random, and returns the training and test parts, each in its original order.
    ///
    /// # Errors
    /// The share is not between 0 and 1, or there are fewer than two rows.
    #[doc(alias = "train_test_split")]
    pub fn split(&self, test_share: f64, seed: u64) -> Result<(Dataset<'static, O>, Dataset<'static, O>)> {
        self.split_strata(vec![(0..self.n_rows()).collect()], test_share, seed)
    }

    fn split_strata(
        &self,
        mut strata: Vec<Vec<usize>>,
        test_share: f64,
        seed: u64,
    ) -> Result<(Dataset<'static, O>, Dataset<'static, O>)> {
        let n_rows = self.n_rows();
        Error::require(test_share > 0.0 && test_share < 1.0, "test_share", test_share, "between 0 and 1")?;
        Error::require(n_rows >= 2, "the number of rows", n_rows, "at least 2 for a split")?;
        let n_test = ((n_rows as f64 * test_share).round() as usize).clamp(1, n_rows - 1);

        let mut generator = random::stream(seed, 0);
        strata.shuffle(&mut generator);
        let quotas = apportion(&strata.iter().map(Vec::len).collect::<Vec<_>>(), n_test);
        let mut is_test = vec![false; n_rows];
        for (rows, quota) in strata.iter_mut().zip(quotas) {
            rows.partial_shuffle(&mut generator, quota).0.iter().for_each(|&row| is_test[row] = true);
        }
        let (test, train): (Vec<usize>, Vec<usize>) = (0..n_rows).partition(|&row| is_test[row]);
        Ok((self.subset(&train)?, self.subset(&test)?))
    }
}

impl<L: Ord + Clone> Dataset<'_, Classes<L>> {
    /// Like [`split`](Self::split), but each class is divided in the same proportion, to within one row.
    ///
    /// # Errors
    /// The share is not between 0 and 1, or there are fewer than two rows.
    #[allow(clippy::type_complexity, reason = "a pair of datasets")]
    pub fn split_stratified(
        &self,
        test_share: f64,
        seed: u64,
    ) -> Result<(Dataset<'static, Classes<L>>, Dataset<'static, Classes<L>>)> {
        let mut strata = vec![Vec::new(); self.classes().len()];
        for (row, &class) in self.targets().iter().enumerate() {
            strata[class as usize].push(row);
        }
        self.split_strata(strata, test_share, seed)
    }
}

/// Shares `total` among strata in proportion to `sizes`, by largest remainder. A stratum gives up its last
/// training row only when no other can be rounded up.
fn apportion(sizes: &[usize], total: usize) -> Vec<usize> {
    let n_rows = sizes.iter().sum::<usize>() as u64;
    let exact = |stratum: usize| sizes[stratum] as u64 * total as u64;
    let mut quotas: Vec<usize> = (0..sizes.len()).map(|stratum| (exact(stratum) / n_rows) as usize).collect();
    let mut claims: Vec<usize> = (0..sizes.len()).filter(|&stratum| exact(stratum) % n_rows > 0).collect();
    claims.sort_by_key(|&stratum| (quotas[stratum] + 1 == sizes[stratum], std::cmp::Reverse(exact(stratum) % n_rows)));
    let unassigned = total - quotas.iter().sum::<usize>();
    claims[..unassigned].iter().for_each(|&stratum| quotas[stratum] += 1);
    quotas
}
