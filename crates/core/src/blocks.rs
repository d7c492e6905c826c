//! Cutting rows into blocks, and sharing those out among the threads.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A caller waits this long for its helpers before it sleeps, which is about what being woken would cost it.
const PATIENCE: Duration = Duration::from_micros(60);

/// The rows in a block, at most `most` and at least 1. If the work is `shared`, each thread gets as many blocks of that
/// size, so that they end together.
pub fn even_block(n_rows: usize, most: usize, shared: bool) -> usize {
    let n_threads = if shared { rayon::current_num_threads() } else { 1 };
    n_rows.div_ceil(n_rows.div_ceil(most).next_multiple_of(n_threads).max(1)).max(1)
}

/// [`try_share_out`] for work that cannot fail.
pub fn share_out<J, S: Default>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    shared: bool,
    work: impl Fn(&mut S, usize, J) + Sync,
) {
    let Ok(()) = try_share_out(jobs, shared, |state, index, job| {
        work(state, index, job);
        Ok::<(), Infallible>(())
    });
}

/// Calls `work` with a state that each thread keeps, and each job's number and the job.
///
/// The caller starts at once, and if the jobs are `shared`, other threads of its pool join in as they wake. A parallel
/// iterator would put a caller from outside the pool to sleep, which doubles the time of a short batch. Either way the call
/// ends only once the pool has got to it.
///
/// # Errors
/// The error of the first job that fails.
pub fn try_share_out<J, S: Default, E: Send>(
    jobs: impl ExactSizeIterator<Item = J> + Send,
    shared: bool,
    work: impl Fn(&mut S, usize, J) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let n_helpers = if shared && jobs.len() > 1 { rayon::current_num_threads().min(jobs.len()) - 1 } else { 0 };
    let (jobs, failures) = (Mutex::new(jobs.enumerate()), Mutex::new(Vec::new()));
    let take_jobs = || {
        let (mut state, next) = (S::default(), || jobs.lock().unwrap_or_else(PoisonError::into_inner).next());
        let failure =
            std::iter::from_fn(next).find_map(|(index, job)| Some((index, work(&mut state, index, job).err()?)));
        // After a failure, this leaves the others no job to start.
        std::iter::from_fn(next).for_each(drop);
        failures.lock().unwrap_or_else(PoisonError::into_inner).extend(failure);
    };
    if n_helpers == 0 {
        take_jobs()
    } else {
        run_with_helpers(n_helpers, &take_jobs)
    }
    let failures = failures.into_inner().unwrap_or_else(PoisonError::into_inner);
    failures.into_iter().min_by_key(|(index, _)| *index).map_or(Ok(()), |(_, error)| Err(error))
}

fn run_with_helpers(n_helpers: usize, work: &(dyn Fn() + Sync)) {
    let n_busy = AtomicUsize::new(n_helpers);
    rayon::in_place_scope(|scope| {
        for _ in 0..n_helpers {
            scope.spawn(|_| {
                work();
                n_busy.fetch_sub(1, Ordering::Relaxed);
            });
        }
        work();
        // One of the pool's own threads has better things to do than wait.
        let (is_outside, done) = (rayon::current_thread_index().is_none(), Instant::now());
        while is_outside && n_busy.load(Ordering::Relaxed) > 0 && done.elapsed() < PATIENCE {
            std::hint::spin_loop();
        }
    });
}

#[cfg(test)]
mod tests {
    use super::{share_out, try_share_out};

    #[test]
    fn every_job_is_done_once_and_the_first_failure_is_told_from_inside_a_pool_and_outside() {
        let check = || {
            let mut counts = [0; 500];
            share_out(counts.iter_mut(), true, |(), index, count| *count += index + 1);
            assert!(counts.into_iter().eq(1..=500));
            let slow_to_fail = |(): &mut (), _, job: u64| {
                std::thread::sleep(std::time::Duration::from_millis(if job == 3 { 20 } else { 0 }));
                if job < 3 { Ok(()) } else { Err(job) }
            };
            assert_eq!(try_share_out([0, 1, 2, 3, 4, 5, 6].into_iter(), true, slow_to_fail), Err(3));
        };
        check();
        rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap().install(check);
    }
}
