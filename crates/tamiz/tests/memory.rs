//! What fitting and predicting allocate.

#![allow(unsafe_code, reason = "counting allocations takes an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tamiz::prelude::*;

thread_local! {
    /// This thread's calls, bytes in use, and most bytes in use.
    static USE: Cell<(usize, isize, isize)> = const { Cell::new((0, 0, 0)) };
}

struct Counting;

fn count(calls: usize, bytes: isize) {
    let (before, held, peak) = USE.get();
    USE.set((before + calls, held + bytes, peak.max(held + bytes)));
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(1, layout.size() as isize);
        // SAFETY: the caller's promises are the system allocator's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(0, -(layout.size() as isize));
        // SAFETY: `pointer` came from `alloc` above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn one_row_allocates_nothing_after_the_first() {
    let (iris, penguins) = (RandomForest::new().fit(&datasets::iris()).unwrap(), datasets::penguins());
    let penguins = RandomForest::new().fit(&penguins).unwrap();
    let record: Vec<(&str, Value<'_>)> =
        penguins.schema().fields().iter().map(|field| (&*field.name, Value::Missing)).collect();
    let predict = |row: &[f64]| {
        iris.predict_proba_one(row, &mut [0.0; 3]).unwrap();
        (iris.predict_one(row).unwrap(), penguins.predict_record(&record).unwrap())
    };
    predict(&[5.0, 3.0, 1.0, 0.2]);
    let calls = USE.get().0;
    assert_eq!(predict(&[f64::NAN, 3.0, 6.0, 2.0]).0, "virginica");
    assert_eq!(USE.get().0, calls);
}

#[test]
fn nor_does_one_row_through_a_pipeline_to_any_other_model() {
    let (data, mut models) = (datasets::iris(), Vec::<AnyClassifier<String>>::new());
    let scaled = Pipeline::new().step(Imputer::mean()).step(StandardScaler::new());
    models.push(scaled.clone().learner(GaussianNb::new()).fit(&data).unwrap().into_any());
    models.push(scaled.clone().learner(GradientBoosting::new()).fit(&data).unwrap().into_any());
    models.push(scaled.clone().learner(AdaBoost::new()).fit(&data).unwrap().into_any());
    models.push(scaled.clone().learner(Bagging::new(DecisionTree::new())).fit(&data).unwrap().into_any());
    for index in [Index::Auto, Index::Plain, Index::KdTree, Index::BoxTree, Index::Scan] {
        models.push(scaled.clone().learner(KNeighbors::new().index(index)).fit(&data).unwrap().into_any());
    }
    for model in &models {
        model.predict_one(&[5.0, 3.0, 1.0, 0.2]).unwrap();
        let calls = USE.get().0;
        assert_eq!(model.predict_one(&[f64::NAN, 3.0, 6.0, 2.3]).unwrap(), "virginica");
        assert_eq!(USE.get().0, calls, "{model:?}");
    }
}

#[test]
fn nor_does_the_first_row_that_a_fast_path_cannot_decide() {
    let allocates = |model: AnyClassifier<u32>, usual: &[f64], odd: &[f64]| {
        model.predict_one(usual).unwrap();
        let calls = USE.get().0;
        model.predict_one(odd).unwrap();
        USE.get().0 != calls
    };
    let tree = DecisionTree::new().fit(&datasets::Problem::new(300, 4).generate(1).unwrap()).unwrap();
    let tamiz::tree::Split::Numeric { threshold, .. } = tree.tree().splits()[0] else { unreachable!() };
    assert!(!allocates(tree.into_any(), &[0.3; 4], &[threshold; 4]));

    let long = datasets::Problem::new(200, 1024).generate(1).unwrap();
    let knn = KNeighbors::new().k(1).fit(&long).unwrap().into_any();
    assert!(!allocates(knn, long.features().to_array().row(0).as_slice().unwrap(), &[1e6; 1024]));
}

#[test]
fn neighbours_take_no_memory_for_each_pair_of_query_and_point() {
    let data = datasets::Problem::new(6000, 20).generate(1).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let model = KNeighbors::new().index(Index::Scan).fit(&data).unwrap();
        USE.set((0, 0, 0));
        model.predict(&data).unwrap();
        assert!(USE.get().2 < 6000 * 6000 / 50, "{} bytes", USE.get().2);
    });
}

#[test]
fn fitting_takes_twice_the_input_and_a_few_words_a_row_beyond_the_model() {
    const ROWS: isize = 80_000;
    const COLUMNS: isize = 20;
    // The worst case: `f32` cells that nearly all differ.
    let source = datasets::Problem::new(ROWS as usize, COLUMNS as usize).label_noise(0.2).generate(1).unwrap();
    let data = Dataset::new(source.features().to_array().mapv(|cell| cell as f32), source.labels()).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        USE.set((0, 0, 0));
        let forest = RandomForest::new().n_trees(3).fit(&data).unwrap();
        let (_, model, peak) = USE.get();
        let words_per_row = (peak - model - 2 * 4 * ROWS * COLUMNS) / ROWS / 8;
        assert!(words_per_row <= 8 && forest.trees().len() == 3, "{words_per_row} words a row");
    });
}
