//! The command, as a pipeline would use it.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use tempfile::TempDir;

const BMA: &str = env!("CARGO_BIN_EXE_bma");
const METHODS: [&str; 3] =
    ["--method auto --steps 300", "--method fastbma", "--method bmalr --max-fan-in 3"];

/// A folder with `data.tsv`, `gold.tsv` and `known.tsv`.
struct Folder(TempDir);

impl Folder {
    fn simulated(genes: usize) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.succeed(&format!(
            "simulate --genes {genes} --series 6 --gold gold.tsv --known known.tsv -o data.tsv"
        ));
        folder
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace().map(|word| if word == "BMA" { BMA } else { word }));
        command
            .current_dir(&self.0)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn succeed(&self, line: &str) -> String {
        success(self.command(BMA, line).output().unwrap())
    }

    fn fail(&self, line: &str) -> String {
        let output = self.command(BMA, line).output().unwrap();
        assert!(
            matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
            "{line}: {output:?}"
        );
        String::from_utf8(output.stderr).unwrap()
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path().join(name), text).unwrap();
    }
}

fn success(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn it_writes_what_the_library_gives() {
    let folder = Folder::simulated(12);
    let network = bma::Inference::new()
        .seed(7)
        .run(&bma::Expression::read(folder.path().join("data.tsv")).unwrap());
    let mut expected = Vec::new();
    network.unwrap().write(&mut expected, bma::io::Format::Tsv).unwrap();
    let written = folder.succeed("infer data.tsv --seed 7 --threads 3");
    assert!(
        written.starts_with("regulator\ttarget\tprobability\t") && written.as_bytes() == expected
    );
}

#[test]
fn a_network_goes_through_every_other_command() {
    let folder = Folder::simulated(12);
    folder.succeed("infer data.tsv --method bmalr -o a.tsv");
    folder.succeed("infer data.tsv -o b.csv.gz --report report.json --save-learned learned.json --save-priors priors.tsv");
    let assessed: serde_json::Value =
        serde_json::from_str(&folder.succeed("assess b.csv.gz --gold gold.tsv --json")).unwrap();
    assert!(assessed["auroc"].as_f64() > Some(0.7));
    assert_eq!(
        folder.succeed("reduce a.tsv"),
        folder.succeed("infer data.tsv --method bmalr --reduce")
    );
    assert_eq!(
        folder.succeed("infer data.tsv --learned learned.json"),
        folder.succeed("infer data.tsv")
    );
    assert_eq!(folder.succeed("infer data.tsv --priors priors.tsv --top 3").lines().count(), 4);
    assert!(folder.succeed("combine a.tsv b.csv.gz").starts_with("regulator\ttarget\tscore\nG"));
    for plot in [
        "network a.tsv",
        "curves a.tsv b.csv.gz --gold gold.tsv",
        "regression data.tsv --response G9",
    ] {
        assert!(folder.succeed(&format!("plot {plot}")).contains("<svg"));
    }
}

#[test]
fn known_edges_lead_to_cuts_regulons_and_activities() {
    let folder = Folder::simulated(40);
    folder.succeed("infer data.tsv --known known.tsv -o net.json");
    let cut = folder.succeed("cut net.json --fdr 0.2 --top-per-target 1");
    assert!(cut.starts_with("regulator\ttarget\tprobability\tlog_odds\teffect\tknown\n"));
    assert_eq!(
        cut,
        folder.succeed("infer data.tsv --known known.tsv --fdr 0.2 --top-per-target 1")
    );
    let new = folder.succeed("cut net.json --new --top 5");
    assert_eq!(new.lines().filter(|line| line.ends_with("\t0")).count(), 5);
    assert!(folder.succeed("cut net.json --format graphml").contains(r#"<data key="known">true"#));
    assert!(
        folder
            .succeed("regulons net.json")
            .starts_with("regulator\texpected_targets\tsize\ttargets\tnew_targets\nG1\t")
    );
    folder.succeed("regulons net.json -o sets.gmt");
    for network in ["net.json", "sets.gmt", "known.tsv"] {
        let scores = folder.succeed(&format!("activity data.tsv --network {network}"));
        assert!(scores.starts_with("sample\tG1\t") && scores.lines().count() == 1 + 6 * 21);
    }
    let by_series = "activity data.tsv --network net.json --by replicate";
    assert!(folder.succeed(by_series).lines().last().unwrap().starts_with("6\tG"));
    for plot in [by_series, "regulon net.json --regulator G1"] {
        assert!(folder.succeed(&format!("plot {plot}")).contains("<svg"));
    }
    for text in [
        "source,target\nG1,G9\n",
        "source,target,weight\nG1,G9,-1\n",
        "tf,confidence,target,mor\nG1,A,G9,1\n",
    ] {
        folder.write("list.csv", text);
        assert!(folder.fail("infer data.tsv --priors list.csv").contains("--known"), "{text}");
    }
    assert!(folder.fail("activity data.tsv --network net.json --by tissue").contains("tissue"));
}

#[test]
fn reduce_keeps_lines_as_they_are_and_can_explain() {
    let folder = Folder::simulated(2);
    folder.write("edges.csv", "A,B,0.90,x\nB,C,.9,y\nA,C,0.5,z\n");
    assert_eq!(folder.succeed("reduce edges.csv"), "A,B,0.90,x\nB,C,.9,y\n");
    assert!(folder.succeed("reduce edges.csv --explain").contains("A,C,0.5,z,yes,A>B>C,0.81"));
    folder.write("scores.tsv", "TF\ttarget\timportance\nA\tB\t0.3\nB\tC\t41.5\n");
    let error = folder.fail("reduce scores.tsv");
    assert!(error.contains("line 3") && error.contains("--rescale"), "{error}");
}

#[test]
fn regress_estimates_and_predicts() {
    let folder = Folder::simulated(2);
    let rows: String = (0..30).map(|i| format!("{i},{},{}\n", i * i % 7, 2 * i + i % 2)).collect();
    folder.write("table.csv", &format!("dose,noise,y\n{rows}"));
    let table = folder.succeed("regress table.csv --response y --g bic --inclusion 0.5");
    assert!(table.starts_with("variable\tinclusion\tmean\tsd\ndose\t1\t2.00"), "{table}");
    folder.write("new.csv", "noise,dose\n1,10\n");
    assert!(
        folder
            .succeed("regress table.csv --response y --g bic --predict new.csv")
            .starts_with("mean\tsd\tlower\tupper\n20.")
    );
}

#[test]
fn mistakes_are_named_and_leave_no_file() {
    let folder = Folder::simulated(5);
    for (options, named) in [
        ("--odds-ratio 100", "--odds-ratio needs --method fastbma"),
        ("--method fastbma --g 0", "g must be"),
        ("--min-probability 2", "minimum probability"),
        ("--min-probability nan", "minimum probability"),
        ("--checkpoint . --report units.log", "also an input"),
        ("--layer counts", "leave out --layer"),
        ("--report ./out.tsv", "two results"),
        ("--method fastbma --g -1", "g must be"),
        ("--memory 1kB", "(--memory"),
        ("--read gold:score=3", "needs --gold"),
        ("--time hour", "no column \"hour\""),
        ("--regulators absent.txt", "absent.txt"),
    ] {
        assert!(
            folder.fail(&format!("infer data.tsv -o out.tsv {options}")).contains(named),
            "{options}"
        );
    }
    assert!(folder.fail("infer absent.tsv -o no/such/folder.tsv").contains("cannot write"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[cfg(unix)]
#[test]
fn no_command_writes_over_an_input() {
    let folder = Folder::simulated(6);
    let at = |name: &str| folder.path().join(name);
    folder
        .succeed("infer data.tsv -o net.tsv --save-learned learned.json --save-priors priors.tsv");
    std::fs::create_dir(at("cells")).unwrap();
    for name in ["list.txt", "cells/matrix.mtx", "cells/genes.tsv", "cells/barcodes.tsv"] {
        folder.write(name, "G1\n");
    }
    std::os::unix::fs::symlink("data.tsv", at("soft.tsv")).unwrap();
    std::fs::hard_link(at("data.tsv"), at("hard.tsv")).unwrap();
    for line in [
        "infer data.tsv -o data.tsv",
        "infer data.tsv -o cells/../soft.tsv",
        "infer soft.tsv --report hard.tsv",
        "infer data.tsv --regulators list.txt -o list.txt",
        "infer data.tsv --targets list.txt -o list.txt",
        "infer data.tsv --samples list.txt -o list.txt",
        "infer data.tsv --priors priors.tsv --save-priors priors.tsv",
        "infer data.tsv --learned learned.json --save-learned learned.json",
        "infer cells -o cells/genes.tsv",
        "infer cells/matrix.mtx -o cells/barcodes.tsv",
        "reduce net.tsv -o net.tsv",
        "assess net.tsv --gold gold.tsv -o gold.tsv",
        "combine gold.tsv net.tsv -o net.tsv",
        "regress data.tsv --response G1 --predict list.txt -o list.txt",
        "plot roc net.tsv --gold gold.tsv -o gold.tsv",
    ] {
        let output = at(line.rsplit(' ').next().unwrap());
        let before = std::fs::read(&output).unwrap();
        assert!(folder.fail(line).contains("also an input"), "{line}");
        assert_eq!(std::fs::read(&output).unwrap(), before, "{line}");
    }
    let piped = std::fs::File::open(at("net.tsv")).unwrap();
    let output = folder.command(BMA, "reduce - -o net.tsv").stdin(piped).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("also an input"));
    std::os::unix::fs::symlink("new.tsv", at("to_new.tsv")).unwrap();
    assert!(folder.fail("simulate -o new.tsv --gold to_new.tsv").contains("two results"));
    assert!(folder.succeed("infer data.tsv --learn-only --save-learned -").contains("bma-learned"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::simulated(100);
    let mut child = folder
        .command(BMA, "infer data.tsv -q --method bmalr --min-probability 0")
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 9]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn a_killed_run_resumes_its_work_to_the_same_bytes() {
    let folder = Folder::simulated(100);
    for (number, method) in METHODS.iter().enumerate() {
        let line = format!("infer data.tsv --threads 1 --min-probability 0 {method}");
        let whole = folder.succeed(&format!("{line} --checkpoint whole{number}"));
        let size = |name: &str| {
            let log = folder.path().join(format!("{name}{number}/units.log"));
            log.metadata().map_or(0, |log| log.len())
        };
        let line = format!("{line} --checkpoint saved{number} --report report.json");
        for percent in [1, 25, 50] {
            let mut child = folder.command(BMA, &line).spawn().unwrap();
            while 100 * size("saved") < percent * size("whole") {
                assert!(child.try_wait().unwrap().is_none(), "it ended without a log");
                std::thread::yield_now();
            }
            child.kill().unwrap();
            child.wait().unwrap();
        }
        assert!(folder.succeed(&line) == whole, "{method}");
        let report = std::fs::read(folder.path().join("report.json")).unwrap();
        let report: serde_json::Value = serde_json::from_slice(&report).unwrap();
        assert!(report["resumed_targets"].as_u64() >= Some(32), "{method}: {report}");
    }
}

/// Starts `program` on a run of some seconds, and sends it a signal once it is at work.
#[cfg(unix)]
fn signalled(folder: &Folder, program: &str, line: &str, signal: &str) -> Output {
    let line = format!("{line} infer data.tsv --steps 100000 --checkpoint saved -o out.tsv");
    let mut child = folder.command(program, &line).spawn().unwrap();
    while !folder.path().join("saved/units.log").exists() {
        std::thread::sleep(Duration::from_millis(2));
    }
    let kill = format!("kill -{signal} {}", child.id());
    success(folder.command("sh", "-c").arg(kill).output().unwrap());
    assert!(!folder.path().join("out.tsv").exists(), "the run ended first: {:?}", child.try_wait());
    child.wait_with_output().unwrap()
}

#[cfg(unix)]
#[test]
fn a_signal_stops_it_and_leaves_only_the_checkpoint() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::simulated(30);
        assert_eq!(signalled(&folder, BMA, "", signal).status.code(), Some(130));
        assert_eq!(folder.path().read_dir().unwrap().count(), 4);
    }
}

#[cfg(unix)]
#[test]
fn under_nohup_a_hang_up_does_not_stop_it() {
    let folder = Folder::simulated(30);
    success(signalled(&folder, "nohup", "BMA", "HUP"));
    assert!(folder.path().join("out.tsv").exists());
}

#[cfg(feature = "mpi")]
#[test]
fn any_number_of_ranks_gives_the_bytes_of_a_plain_run() {
    let folder = Folder::simulated(100);
    for method in METHODS.into_iter().chain(["--known known.tsv --steps 300"]) {
        let line = format!("infer data.tsv --min-probability 0 {method}");
        let plain = folder.succeed(&line);
        for ranks in 1..=3 {
            let output =
                folder.command("mpiexec", &format!("-n {ranks} BMA {line}")).output().unwrap();
            assert!(success(output) == plain, "{method} on {ranks} ranks");
        }
    }
}

#[cfg(feature = "mpi")]
#[test]
fn a_rank_that_fails_ends_the_job_with_a_message() {
    let folder = Folder::simulated(100);
    for (other, named) in [
        ("absent.tsv", "error on rank 1"),
        ("data.tsv --seed 1", "rank 1 has other data, other settings"),
    ] {
        let line = format!("-n 1 BMA infer data.tsv -o out.tsv : -n 1 BMA infer {other}");
        let output = folder.command("mpiexec", &line).output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(named),
            "{output:?}"
        );
        assert!(!folder.path().join("out.tsv").exists());
    }
}

#[cfg(feature = "mpi")]
#[test]
fn ranks_that_know_only_the_launchers_port_share_the_job() {
    let folder = Folder::simulated(100);
    let output = folder.command("mpiexec", "-pmi-port -n 2 BMA infer data.tsv").output().unwrap();
    assert!(success(output) == folder.succeed("infer data.tsv"));
}

#[cfg(feature = "mpi")]
#[test]
fn the_ranks_on_a_machine_share_its_memory() {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.succeed("simulate --genes 200000 --regulators 20 --samples 5 -o data.tsv");
    // Keeping every edge would take over a terabyte.
    let line = "-n 2 BMA infer data.tsv --min-probability 0";
    let refusal = folder.command("mpiexec", line).output().unwrap().stderr;
    let half = bytesize::ByteSize((bma::infer::machine_budget() / 2) as u64).display().si();
    assert!(String::from_utf8_lossy(&refusal).contains(&half.to_string()), "{refusal:?}");
}

#[test]
fn no_launch_runs_the_whole_job_once_per_rank() {
    let folder = Folder::simulated(20);
    let runs = |variables: &[(&str, &str)], options: &str| {
        let mut command = folder.command(BMA, &format!("infer data.tsv {options}"));
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let is_refused = String::from_utf8_lossy(&output.stderr).contains("--no-mpi");
        assert_ne!(is_refused, output.status.success(), "{output:?}");
        !is_refused
    };
    assert!(!runs(&[("SLURM_STEP_NUM_TASKS", "4")], ""));
    assert!(runs(&[("SLURM_STEP_NUM_TASKS", "4")], "--no-mpi"));
    assert!(runs(&[("SLURM_STEP_NUM_TASKS", "1")], ""));
    assert!(runs(
        &[("SLURM_NTASKS", "4"), ("SLURM_PROCID", "0"), ("SLURM_ARRAY_TASK_ID", "3")],
        ""
    ));
    // With the feature MPI itself would use the port.
    assert!(cfg!(feature = "mpi") || !runs(&[("PMI_PORT", "localhost:0")], ""));
}
