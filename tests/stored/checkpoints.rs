//! Checkpoints of other releases and revisions.

use std::fs;

use bma::infer::{Auto, Bmalr, FastBma, Report};
use bma::{Control, Expression, Inference, Method, Network};

use crate::path;

fn run(inference: &Inference) -> (Network, Report) {
    let expression = Expression::read(path("0.1.0/expression.tsv")).unwrap();
    inference.run_with(&expression, Control::new()).unwrap()
}

/// The log with one word of its first line replaced.
fn with_word(log: &[u8], position: usize, word: &str) -> Vec<u8> {
    let (line, records) = log.split_at(log.iter().position(|&byte| byte == b'\n').unwrap());
    let mut words: Vec<_> = str::from_utf8(line).unwrap().split(' ').collect();
    words[position] = word;
    [words.join(" ").as_bytes(), records].concat()
}

#[test]
fn a_log_that_cannot_be_resumed_is_kept_and_the_run_starts_beside_it() {
    let ours = fs::read(path("revisions/auto.log")).unwrap();
    for (log, reason) in [
        (fs::read(path("0.1.0/checkpoint.log")).unwrap(), "format 1"),
        (with_word(&ours, 2, "3"), "later release"),
        (with_word(&ours, 4, "0"), "revision 0 of auto"),
        (with_word(&ours, 5, "abacus"), "abacus"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (old, inference) =
            (folder.path().join("units.log"), Inference::new().checkpoint(folder.path()));
        fs::write(&old, &log).unwrap();
        let (network, report) = run(&inference);
        assert!(report.resumed_targets == 0 && report.to_string().contains(reason), "{report}");
        assert_eq!(network, run(&Inference::new()).0);
        let (again, report) = run(&inference);
        assert_eq!((again, report.resumed_targets, report.old_logs), (network, 6, vec![]));
        assert_eq!((fs::read(&old).unwrap(), folder.path().read_dir().unwrap().count()), (log, 2));
    }
}

#[test]
fn another_revision_of_other_data_and_a_foreign_file_are_errors() {
    let other =
        with_word(&with_word(&fs::read(path("revisions/auto.log")).unwrap(), 4, "0"), 6, "1f");
    for (log, cause) in [(other, "other data"), (b"my notes".to_vec(), "not a checkpoint")] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("units.log"), &log).unwrap();
        let expression = Expression::read(path("0.1.0/expression.tsv")).unwrap();
        let error = Inference::new().checkpoint(folder.path()).run(&expression).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(fs::read(folder.path().join("units.log")).unwrap(), log);
    }
}

/// If this fails, a method's results or its log have changed. Raise the revision in its `Profile`,
/// and copy the `units.log` of `bma infer 0.1.0/expression.tsv --method NAME --checkpoint DIR` here.
#[test]
fn each_method_resumes_the_log_of_its_revision_to_its_own_result() {
    let methods: [Method; 3] = [Auto::new().into(), FastBma::new().into(), Bmalr::new().into()];
    for method in methods {
        let (folder, name) = (tempfile::tempdir().unwrap(), method.name());
        let log = fs::read(path(&format!("revisions/{name}.log"))).unwrap();
        let log = with_word(&log, 5, bma::bma_core::internal::instruction_set());
        fs::write(folder.path().join("units.log"), log).unwrap();
        let inference = Inference::new().method(method);
        let (fresh, (resumed, report)) =
            (run(&inference).0, run(&inference.checkpoint(folder.path())));
        assert_eq!(
            (report.resumed_targets, resumed.edges().len()),
            (6, fresh.edges().len()),
            "{name}"
        );
        for edge in fresh.edges() {
            let stored = resumed.edge(edge.regulator, edge.target).unwrap();
            assert!((stored.probability - edge.probability).abs() < 1e-6, "{name}");
        }
    }
}
