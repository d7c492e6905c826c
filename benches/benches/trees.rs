//! The kernels of the tree crate, each on one thread: ranking, growing and walking.

#![allow(missing_docs, reason = "criterion's macro writes a public function")]

use criterion::{Criterion as Bencher, criterion_group, criterion_main};
use tamiz::prelude::*;
use tamiz::random;
use tamiz::tree::{Grower, Population, RankedColumns, TreeSettings, Workspace};

fn kernels(bencher: &mut Bencher) {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    for (n_rows, n_classes) in [(200, 2), (20_000, 2), (20_000, 10)] {
        let data = datasets::Problem::new(n_rows, 20).n_classes(n_classes).label_noise(0.1).generate(7).unwrap();
        let mut group = bencher.benchmark_group(format!("{n_rows} rows, {n_classes} classes"));
        let rank = || RankedColumns::new(data.features(), &data.schema()).unwrap();
        group.bench_function("rank", |b| b.iter(rank));

        let (columns, copies) = (rank(), vec![1; n_rows]);
        let population = Population::new(data.sample().any_targets(), None, &ClassWeights::Uniform).unwrap();
        for criterion in [Criterion::Gini, Criterion::Entropy] {
            let (mut settings, mut workspace) = (TreeSettings::default(), Workspace::default());
            (settings.criterion, settings.max_features) = (criterion, MaxFeatures::Sqrt);
            let grower = Grower::new(&columns, &population, &settings).unwrap();
            group.bench_function(format!("grow, {criterion:?}"), |b| {
                b.iter(|| grower.grow(&mut workspace, &copies, random::stream(0, 0)).unwrap());
            });
        }

        let (forest, x) = (RandomForest::new().fit(&data).unwrap(), data.features().to_array());
        let mut rows = x.as_slice().unwrap().chunks(x.ncols()).cycle();
        group.bench_function("walk all rows", |b| b.iter(|| forest.predict_proba(&x).unwrap()));
        group.bench_function("walk one row", |b| b.iter(|| forest.predict_one(rows.next().unwrap()).unwrap()));
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
