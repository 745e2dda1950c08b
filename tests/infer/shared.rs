//! References and accuracy on the benchmark data. `BMA_DATA` is the folder that holds `data/`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bma::assess::{Assessment, Assessor};
use bma::bma_search::{CoefficientPrior, ModelPrior, Regression, Window};
use bma::io::{ExpressionReader, GeneList, Orientation, RegressionTable};
use bma::{Priors, Reference};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BMA_DATA").expect("BMA_DATA is not set")).join(name)
}

struct Benchmark {
    expression: Expression,
    regulators: Option<Vec<String>>,
    gold: Reference,
}

impl Benchmark {
    fn dream4(kind: &str) -> Vec<Self> {
        let network = |number| Self {
            expression: Expression::read(path(&format!("data/dream4/{kind}_{number}.tsv")))
                .unwrap(),
            regulators: None,
            gold: Reference::read(path(&format!("data/dream4/{kind}_{number}_gold.tsv"))).unwrap(),
        };
        (1..=5).map(network).collect()
    }

    fn real(name: &str) -> Vec<Self> {
        let file = |file: &str| path(&format!("data/{name}/{file}"));
        let expression = if name == "bsubtilis" {
            let reader = ExpressionReader::new().orientation(Orientation::GenesInRows);
            reader.read(file("expression.tsv.gz")).map(|read| read.0)
        } else {
            Expression::read(file("expression.tsv"))
        };
        let regulators =
            (name != "sachs").then(|| GeneList::read(file("regulators.txt")).unwrap().names);
        vec![Self {
            expression: expression.unwrap(),
            regulators,
            gold: Reference::read(file("gold.tsv")).unwrap(),
        }]
    }

    fn all() -> [Vec<Self>; 5] {
        [
            Self::dream4("timeseries"),
            Self::dream4("multifactorial"),
            Self::real("bsubtilis"),
            Self::real("ecoli"),
            Self::real("sachs"),
        ]
    }

    fn infer(&self, inference: Inference, expression: &Expression) -> Network {
        self.regulators.iter().fold(inference, Inference::regulators).run(expression).unwrap()
    }

    fn assess(&self, method: impl Into<Method>) -> Assessment {
        let assessor =
            self.regulators.iter().fold(Assessor::new().threshold(0.9), Assessor::regulators);
        assessor.run(&self.infer(every_edge(method), &self.expression), &self.gold).unwrap()
    }
}

fn mean(all: &[Assessment], of: impl Fn(&Assessment) -> f64) -> f64 {
    all.iter().map(of).sum::<f64>() / all.len() as f64
}

#[test]
#[ignore = "needs BMA_DATA"]
fn the_references_are_matched() {
    let compare = |inference: Inference, data: &str, reference: &str| {
        let network =
            inference.run(&Expression::read(path(&format!("data/{data}.tsv"))).unwrap()).unwrap();
        assert!(
            distance(
                &network,
                &Network::read(path(&format!("reference/{reference}.tsv"))).unwrap()
            ) < 1e-9
        );
    };
    let window = |odds_ratio| {
        let method = FastBma::new().window(Window::new().odds_ratio(odds_ratio));
        every_edge(method.coefficient_prior(CoefficientPrior::SqrtN)).self_edges(true)
    };
    compare(window(1e4), "dream4/timeseries_1", "window_dream4_timeseries_1");
    for form in ["list", "matrix"] {
        let priors = Priors::read(path(&format!("data/yeast100/priors_{form}.tsv"))).unwrap();
        compare(window(100.0).priors(priors), "yeast100/timeseries", "window_yeast100_priors");
    }
    compare(every_edge(Bmalr::new()), "dream4/multifactorial_1", "bmalr_dream4_multifactorial_1");
}

#[test]
#[ignore = "needs BMA_DATA"]
fn us_crime_matches_bms() {
    let table = RegressionTable::read(path("data/uscrime_log.tsv"), "y", None).unwrap();
    let text = std::fs::read_to_string(path("reference/uscrime_bms.tsv")).unwrap();
    let rows: Vec<Vec<f64>> = text
        .lines()
        .skip(1)
        .map(|line| line.split('\t').skip(2).map(|v| v.parse().unwrap()).collect())
        .collect();
    let settings = [
        (CoefficientPrior::G(47.0), ModelPrior::Inclusion(0.5), 3, 1e-8),
        (CoefficientPrior::G(7.0), ModelPrior::Inclusion(0.2), 3, 1e-8),
        (CoefficientPrior::G(47.0), ModelPrior::default(), 3, 1e-8),
        (CoefficientPrior::HyperG(3.0), ModelPrior::Inclusion(0.5), 1, 1e-4),
    ];
    assert_eq!(rows.len(), 60);
    for ((g, prior, compared, epsilon), rows) in settings.into_iter().zip(rows.chunks(15)) {
        let fit = Regression::new()
            .coefficient_prior(g)
            .model_prior(prior)
            .fit(table.predictors.as_ref(), &table.response);
        for (found, expected) in fit.unwrap().estimates().iter().zip(rows) {
            let found = [found.inclusion_probability, found.mean, found.standard_deviation];
            approx::assert_abs_diff_eq!(found[..compared], expected[..compared], epsilon = epsilon);
        }
    }
}

#[test]
#[ignore = "needs BMA_DATA"]
fn the_papers_accuracy_is_reproduced() {
    let series: Vec<_> =
        Benchmark::dream4("timeseries").iter().map(|data| data.assess(FastBma::new())).collect();
    assert!(mean(&series, |found| found.average_precision) >= 0.187);
    for (fan_in, published) in
        [(2, [0.745, 0.737, 0.792, 0.808, 0.778]), (3, [0.742, 0.735, 0.798, 0.806, 0.790])]
    {
        for (data, published) in Benchmark::dream4("multifactorial").iter().zip(published) {
            approx::assert_abs_diff_eq!(
                data.assess(Bmalr::new().max_fan_in(fan_in)).auroc,
                published,
                epsilon = 0.001
            );
        }
    }
}

#[test]
#[ignore = "needs BMA_DATA"]
fn the_default_method_is_accurate_and_its_confident_edges_are_true() {
    // Average precision, AUROC, and the share of true edges among those of 0.9 or more.
    let floors = [
        [0.45, 0.86, 0.9],
        [0.29, 0.82, 0.6],
        [0.155, 0.72, 0.5],
        [0.089, 0.63, 0.7],
        [0.314, 0.6, 0.35],
    ];
    for (kind, floors) in Benchmark::all().iter().zip(floors) {
        let all: Vec<_> = kind.iter().map(|data| data.assess(Auto::new())).collect();
        let right = mean(&all, |found| found.at_threshold.true_positives as f64);
        let wrong = mean(&all, |found| found.at_threshold.false_positives as f64);
        let found = [
            mean(&all, |it| it.average_precision),
            mean(&all, |it| it.auroc),
            right / (right + wrong),
        ];
        assert!(
            found.iter().zip(floors).all(|(&found, floor)| found >= floor),
            "{found:?} against {floors:?}"
        );
    }
}

#[test]
#[ignore = "needs BMA_DATA"]
fn shuffled_genes_give_next_to_no_confident_edges() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for kind in Benchmark::all() {
        let (mut edges, mut targets) = (0, 0);
        for data in kind.iter().cycle() {
            let mut values = columns(&data.expression);
            values.iter_mut().for_each(|column| column.shuffle(&mut random));
            let shuffled = remade(&data.expression, data.expression.genes(), values);
            edges += data.infer(Inference::new().min_probability(0.9), &shuffled).edges().len();
            targets += shuffled.genes().len();
            if targets >= 1000 {
                break;
            }
        }
        println!("{edges} confident edges among {targets} shuffled targets");
        assert!(100 * edges <= targets);
    }
}

#[test]
#[ignore = "needs BMA_DATA"]
fn the_best_edges_depend_little_on_the_seed_or_on_one_sample() {
    let data = &Benchmark::real("bsubtilis")[0];
    let top = |seed, expression| -> BTreeSet<(String, String)> {
        let network = data.infer(Inference::new().seed(seed), expression);
        network.edges().take(2000).map(|edge| (edge.regulator.into(), edge.target.into())).collect()
    };
    let shorter =
        columns(&data.expression).into_iter().map(|values| values[1..].to_vec()).collect();
    let shorter = remade(&data.expression, data.expression.genes(), shorter);
    let first = top(0, &data.expression);
    for (other, least) in [(top(1, &data.expression), 1960), (top(0, &shorter), 1940)] {
        let shared = first.intersection(&other).count();
        println!("{shared} of the best 2,000 edges are shared");
        assert!(shared >= least);
    }
}

#[test]
#[ignore = "needs BMA_DATA"]
fn time_helps_on_real_courses_snapshots_and_pseudotime() {
    let scores = |folders: &[String]| {
        let score = |folder: &String| {
            let file = |name: &str| path(&format!("suite/{folder}/{name}"));
            let timed = Expression::read(file("expression.tsv.gz")).unwrap();
            let plain = Expression::from_columns(timed.genes(), columns(&timed)).unwrap();
            let list = Some(file("regulators.txt")).filter(|list| list.exists());
            [timed, plain].map(|expression| {
                let regulators = list.as_ref().map(|list| GeneList::read(list).unwrap().names);
                let gold = Reference::read(file("gold.tsv")).unwrap();
                Benchmark { expression, regulators, gold }.assess(Auto::new())
            })
        };
        let (with, without): (Vec<_>, Vec<_>) = folders.iter().map(score).map(<_>::into).unzip();
        let [with, without] = [with, without].map(|all| mean(&all, |it| it.average_precision));
        assert!(with > 0.95 * without, "{folders:?}: {with} against {without}");
        with
    };
    assert!(scores(&["bsubtilis_timeseries".into()]) >= 0.13);
    assert!(scores(&["dyngenie3_ecoli".into()]) >= 0.03);
    assert!(scores(&[1, 2].map(|number| format!("harissa_tree50_{number}"))) >= 0.13);
    let models = ["bf", "cy", "hsc", "li", "mcad", "tf"];
    let of_model = |model| scores(&[0, 1, 2].map(|number| format!("boolode_{model}_{number}")));
    assert!(models.map(of_model).iter().sum::<f64>() >= 0.75 * 6.0);

    let timed = Expression::read(path("suite/scode_hesc/expression.tsv.gz")).unwrap();
    let plain = Expression::from_columns(timed.genes(), columns(&timed)).unwrap();
    let likely = |data| Inference::new().min_probability(0.5).run(data).unwrap().edges().len();
    assert!(likely(&timed) <= likely(&plain));
}

#[test]
#[ignore = "needs BMA_DATA"]
fn perturbations_and_series_add_up() {
    let read = |name: String| Expression::read(path(&name)).unwrap();
    let mut sums = [0.0; 3];
    for (series, number) in Benchmark::dream4("timeseries").into_iter().zip(1..) {
        let [out, down] = ["knockout", "knockdown"]
            .map(|kind| read(format!("suite/dream4_{kind}_{number}/expression.tsv.gz")));
        let all = [out, down, series.expression];
        for (sum, some) in sums.iter_mut().zip([&all[..1], &all[1..2], &all]) {
            let network = every_edge(Auto::new()).run_all(some, bma::Control::new()).unwrap().0;
            *sum += Assessor::new().run(&network, &series.gold).unwrap().average_precision / 5.0;
        }
    }
    assert!(sums[0] >= 0.5 && sums[1] >= 0.24 && sums[2] >= 0.62, "{sums:?}");
    let file = |name: &str| format!("suite/yeast_kemmeren/{name}");
    let deletions = Benchmark {
        expression: read(file("expression.tsv.gz")),
        regulators: Some(GeneList::read(path(&file("regulators.txt"))).unwrap().names),
        gold: Reference::read(path(&file("gold.tsv"))).unwrap(),
    };
    assert!(deletions.assess(Auto::new()).average_precision >= 0.205);
}

#[test]
#[ignore = "needs BMA_DATA"]
fn known_edges_of_half_of_the_genes_reveal_those_of_the_others() {
    let Benchmark { expression, regulators, gold } = Benchmark::real("ecoli").remove(0);
    let is_shown = |edge: &(&str, &str)| edge.1.ends_with(['0', '2', '4', '6', '8']);
    let known = bma::KnownEdges::from_pairs(gold.edges().filter(is_shown));
    let settings = every_edge(Auto::new()).regulators(regulators.unwrap()).known(known.clone());
    let precision = known::on_hidden_genes(&settings.run(&expression).unwrap(), &gold, &known);
    assert!(precision > 0.7, "{precision}");
}

#[test]
#[ignore = "needs BMA_DATA"]
fn a_deleted_regulator_often_has_the_most_changed_activity() {
    let deletions = Expression::read(path("suite/yeast_kemmeren/expression.tsv.gz")).unwrap();
    let mut values = columns(&deletions);
    deletions.knockouts().iter().for_each(|it| values[it.gene][it.sample] = 0.0);
    let network = bma::KnownEdges::read(path("suite/yeast_kemmeren/gold.tsv")).unwrap();
    let blind = Expression::from_columns(deletions.genes(), values).unwrap();
    let activities = bma::regulons::Activities::new(&blind, &network).unwrap();
    let is_first = |it: &bma::Perturbation| {
        Some(
            activities.of(&it.gene)?[it.sample].abs()
                == activities.scores().row(it.sample).norm_max(),
        )
    };
    let firsts = Vec::from_iter(deletions.perturbations().iter().filter_map(is_first));
    let count = firsts.iter().filter(|&&it| it).count();
    println!("the deleted regulator is first for {count} of {}", firsts.len());
    assert!(firsts.len() == 32 && count >= 12);
}
