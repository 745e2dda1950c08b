//! Network formats and output files.

use std::fs;
use std::io;

use bma::Network;
use bma::io::{Format, OutputFile};

use crate::{assert_fails, written};

const TSV: &str = "regulator\ttarget\tprobability\tlog_odds\teffect\n\
                   A\tB,<1>\t1\t40.5\t-0.25\nB,<1>\tA\t1e-7\t-16\t2\n";

fn network() -> Network {
    Network::from_reader(TSV.as_bytes()).unwrap()
}

#[test]
fn formats_are_as_their_tools_expect() {
    let text = |name: &str| written(|out| network().write(out, name.parse().unwrap()));
    let bare = "A\tB,<1>\t1\nB,<1>\tA\t1e-7\n";
    assert_eq!(text("tsv"), TSV);
    assert_eq!(text("csv"), TSV.replace("B,<1>", "\"B,<1>\"").replace('\t', ","));
    assert_eq!(text("dream"), bare);
    assert!(
        text("BEELINE")
            .starts_with("Gene1\tGene2\tEdgeWeight\nA\tB,<1>\t40.5\nB,<1>\tA\t1.0000000")
    );
    assert_eq!(
        text("pyscenic"),
        text("beeline").replace("Gene1\tGene2\tEdgeWeight", "TF\ttarget\timportance")
    );
    assert_eq!(text("sif"), "A\tinhibits\tB,<1>\nB,<1>\tactivates\tA\n");
    assert!(text("graphml").contains(r#"<edge source="A" target="n1">"#));
    assert!(text("graphml").contains(r#"<node id="n1"><data key="name">B,&lt;1&gt;</data>"#));
    let plain = Network::from_edges([("A", "B.1", 1.0)]).unwrap();
    assert!(
        written(|out| plain.write(out, Format::GraphMl)).contains(r#"source="A" target="B.1""#)
    );
    assert_fails("xml".parse::<Format>(), &["graphml"]);
    assert_eq!(Format::from_path("a.b/net.GraphML.gz"), Format::GraphMl);
    assert_eq!(Format::from_path("net.txt"), Format::Tsv);
    let odd = Network::from_edges([("A\t\u{1}", "B", 1.0)]).unwrap();
    for format in [Format::Sif, Format::GraphMl] {
        assert_fails(odd.write(io::sink(), format), &["cannot hold"]);
    }
}

#[test]
fn a_file_appears_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("net.json.gz");
    let file = OutputFile::create(&path).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    network().save(&path).unwrap();
    assert!(fs::read(&path).unwrap().starts_with(b"\x1f\x8b"));
    let failing =
        file.write_with(|out| out.write_all(&[0; 100_000]).and(Err(io::Error::other("full"))));
    assert_fails(failing, &["net.json.gz", "full"]);
    assert_eq!(Network::read(&path).unwrap(), network());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    for bad in ["", "absent/", "absent/net.tsv", "net.json.gz/net.tsv"] {
        assert_fails(OutputFile::create(folder.path().join(bad)), &["cannot write"]);
    }
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [link, real, plain] = ["link", "real", "plain"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("real", &link).unwrap();
    network().save(&link).unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(mode(&real), mode(&plain));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    network().save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!((mode(&real), fs::read_to_string(&real).unwrap()), (0o640, TSV.into()));
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_is_written_directly_and_may_close() {
    let (mut reader, writer) = io::pipe().unwrap();
    let path = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&writer));
    network().save(&path).unwrap();
    let mut received = [0; TSV.len()];
    io::Read::read_exact(&mut reader, &mut received).unwrap();
    assert_eq!(received, TSV.as_bytes());
    let file = OutputFile::create(&path).unwrap();
    drop(reader);
    file.write_with(|out| network().write(out, Format::Tsv)).unwrap();
}

#[test]
fn exports_keep_the_order_where_probabilities_tie() {
    let text = "regulator,target,probability,log_odds,effect\nA,B,1,90,1\nA,C,1,300,1\nA,D,1,45,1\nA,E,0.9,2.2,1\n";
    let network = Network::from_reader(text.as_bytes()).unwrap();
    let exported = written(|out| network.write(out, Format::Pyscenic));
    let scores = bma::Scores::from_reader(exported.as_bytes()).unwrap();
    let (targets, scores): (Vec<_>, Vec<_>) = scores.edges().map(|edge| (edge.1, edge.2)).unzip();
    assert_eq!(targets, ["C", "B", "D", "E"]);
    assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
}

#[test]
fn a_name_that_is_a_formula_stays_text_and_reads_back() {
    let network = Network::from_edges([("=1+1", "@x", 0.5), ("-a", "'=q", 0.25)]).unwrap();
    let text = written(|out| network.write(out, Format::Csv));
    assert!(text.contains("\n'=1+1,'@x,0.5") && text.contains("\n'-a,"), "{text}");
    assert!(Network::from_reader(text.as_bytes()).unwrap().edges().eq(network.edges()));
}

#[test]
fn a_table_named_csv_has_commas() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("adjacencies.CSV");
    let file = OutputFile::create(&path).unwrap();
    file.write_table(b'\t', |out| network().write(out, Format::Dream)).unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), "A,\"B,<1>\",1\n\"B,<1>\",A,1e-7\n");
}
