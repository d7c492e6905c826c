//! Hints to the memory system, which change speed and never contents.

#![allow(unsafe_code, reason = "a system call and an instruction that are only hints")]

use rayon::prelude::*;

const HUGE_PAGE: usize = 2 << 20;

/// `len` zeros, in huge pages where Linux gives them only on request.
///
/// Filling fresh memory takes a fault for each page, which costs more than most of our passes over the data.
pub fn zeroed<T: Copy + Default>(len: usize) -> Vec<T> {
    let buffer = vec![T::default(); len];
    ask_for_huge_pages(&buffer);
    buffer
}

/// Room for `capacity` items, in huge pages likewise.
pub fn with_capacity<T>(capacity: usize) -> Vec<T> {
    let buffer = Vec::with_capacity(capacity);
    ask_for_huge_pages(&buffer);
    buffer
}

/// Sets the length of a buffer that is read out of order, where huge pages also save looking addresses up.
pub fn resize<T: Copy + Default + Send>(buffer: &mut Vec<T>, len: usize) {
    if buffer.capacity() < len {
        let n_more = len - buffer.len();
        buffer.reserve_exact(n_more);
        ask_for_huge_pages(buffer);
        // Each thread takes the faults of its own pages.
        buffer.par_extend(rayon::iter::repeat_n(T::default(), n_more).with_min_len(HUGE_PAGE / 2 / size_of::<T>()));
    }
    buffer.resize(len, T::default());
}

fn ask_for_huge_pages<T>(buffer: &Vec<T>) {
    let (start, n_bytes) = (buffer.as_ptr().cast::<u8>(), buffer.capacity() * size_of::<T>());
    let skipped = start.align_offset(HUGE_PAGE);
    let advised = n_bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if advised > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies inside `buffer`, and this advice changes no contents. A refusal changes nothing.
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast_mut().cast(), advised, libc::MADV_HUGEPAGE);
        }
    }
}

/// Starts fetching `items[index]` into the cache, where the CPU can.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing that the program sees, and cannot fault at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
