//! Damaged model files and tables never panic, hang or take much memory. `TAMIZ_FUZZ_ROUNDS` sets the length of the run.

#![allow(unsafe_code, reason = "an allocator that counts")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Duration;

use tamiz::prelude::*;
use tamiz::random::{self, Generator, Rng};
use tamiz::{Fitted, Model};
use tamiz_conformance::{Job, outputs, zoo};

/// The inputs are a few kilobytes. Past this the allocator refuses, which aborts the test.
const MAX_BYTES: usize = 256 << 20;

/// An input takes about a millisecond.
const HANG: Duration = Duration::from_secs(30);

struct Capped(AtomicUsize);

// SAFETY: every call is passed on to the system's allocator, or refused with a null pointer.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if self.0.load(Relaxed).saturating_add(layout.size()) > MAX_BYTES {
            return std::ptr::null_mut();
        }
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the pointer came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Capped = Capped(AtomicUsize::new(0));

/// A few edits, of which some put in one of `tokens`. Half fall near an end, where the counts and settings are.
fn mutated(original: &[u8], tokens: &[Vec<u8>], generator: &mut Generator) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..[1, 1, 1, 2, 5][generator.random_range(0..5)] {
        let (length, near) = (bytes.len(), generator.random_range(0..bytes.len().min(160)));
        let at = [near, length - 1 - near, generator.random_range(0..length), generator.random_range(0..length)]
            [generator.random_range(0..4)];
        let (token, span) =
            (&tokens[generator.random_range(0..tokens.len())], generator.random_range(1..20).min(length - at));
        match generator.random_range(0..8) {
            0 => bytes[at] = generator.random(),
            1 => bytes[at] ^= 1 << generator.random_range(0..8),
            2 => bytes[at] = bytes[at].wrapping_add_signed(generator.random_range(-2..=2)),
            3 => _ = bytes.splice(at..at, bytes[at..at + span].to_vec()),
            4 if span < length => _ = bytes.drain(at..at + span),
            5 => _ = bytes.splice(at..=at, token.clone()),
            _ => _ = bytes.splice(at..length.min(at + token.len()), token.clone()),
        }
    }
    bytes
}

/// Gives `accepts` many damaged copies of `original`, of which it must accept some and refuse some.
fn fuzz(name: &str, original: &[u8], tokens: &[Vec<u8>], share: u64, accepts: impl Fn(&[u8]) -> bool) {
    let n_rounds = share * std::env::var("TAMIZ_FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let (progress, watched) = mpsc::channel();
    let label = name.to_owned();
    std::thread::spawn(move || {
        let mut round = 0;
        loop {
            match watched.recv_timeout(HANG) {
                Ok(next) => round = next,
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
                Err(mpsc::RecvTimeoutError::Timeout) => break,
            }
        }
        eprintln!("{label} hangs in round {round}");
        std::process::abort();
    });
    let accepted = (0..n_rounds).filter(|&round| {
        progress.send(round).unwrap();
        let bytes = mutated(original, tokens, &mut random::stream(1, round));
        catch_unwind(AssertUnwindSafe(|| accepts(&bytes))).unwrap_or_else(|_| panic!("{name} panics in round {round}"))
    });
    assert!((1..n_rounds).contains(&(accepted.count() as u64)), "the edits to {name} test nothing");
}

fn fuzz_models<T: Job>(entries: Vec<zoo::Entry<T>>) {
    let floats = [f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, 1e290, 5e-324, 0.0, -1.0]
        .map(|number| number.to_le_bytes().to_vec());
    let varints = [0, 1, 2, 3, 4, 8].map(|n| [vec![0xff; n], vec![0x0f]].concat());
    let tokens = [&floats[..], &varints, &[vec![0], vec![1], [vec![0xff; 9], vec![1]].concat()]].concat();
    for (name, model, x) in zoo::fitted(entries) {
        let (file, x) = (model.to_bytes().unwrap(), x.select(&(0..40).collect::<Vec<_>>()).unwrap());
        let (start, contents) = file[..file.len() - 4].split_at(12);
        fuzz(name, contents, &tokens, 1, |contents| {
            let mut file = [start, contents].concat();
            file.extend(crc32fast::hash(&file).to_le_bytes());
            let Ok(model) = Fitted::<AnyModel, T::Outcome>::from_bytes(&file) else { return false };
            for x in [x.clone(), x.select(&[0]).unwrap()] {
                let found = outputs(&model, &x).unwrap_or_default();
                assert!(!found.iter().any(|output| output.is_nan()), "it predicts NaN");
                assert!(model.predict(&x).is_err() || found.len() == x.n_rows() * model.n_outputs());
            }
            let _ = (model.importances(), model.to_onnx());
            true
        });
    }
}

#[test]
fn damaged_classifiers_with_a_valid_checksum_are_refused_or_sound() {
    fuzz_models(zoo::classifiers());
}

#[test]
fn damaged_regressors_with_a_valid_checksum_are_refused_or_sound() {
    fuzz_models(zoo::regressors());
}

#[test]
fn damaged_tables_are_refused_or_read() {
    let tokens = [
        "\"", "\"\"", ",", ";", "\t", "\n", "\r", " ", "\u{a0}", "\u{feff}", "é", "\0", "-", "1e999", "NA", "007",
        "1,234", "−",
    ];
    let tokens = tokens.map(|token| token.as_bytes().to_vec());
    for table in [
        "mass,island,y\n3750.5,Dream,a\n,\"Bis, \"\"coe\"\"\",b\n-12,é,a\n",
        "\u{feff}Title;;\r\n\r\n;w;y\r\n0;1.234,5;a\r\n1;NA;b\r\n",
        "5.1\t3.5\tx\n4.9\t3\tx\n",
    ] {
        let schema = CsvReader::new().read_from(table.as_bytes()).unwrap().schema();
        fuzz(table, table.as_bytes(), &tokens, 10, |bytes| {
            let known = CsvReader::new().schema(&schema);
            let in_batches = known.batches_from(bytes).and_then(|batches| batches.collect::<Result<Vec<_>, _>>());
            assert_eq!(in_batches.ok().map(|mut batches| batches.remove(0)), known.read_from(bytes).ok());
            CsvReader::new().read_from(bytes).is_ok()
        });
    }
}
