//! Expression tables.

use bma::Expression;
use bma::io::{ExpressionReader, Fault, Missing, Orientation, ReadError};

use crate::{assert_fails, columns, gzip};

const CLEAN: &str = "sample\tA\tB\ns1\t1.5\t-2\ns2\t2\t0.25\ns3\t3\t1e2\ns4\t4\t7\n";
const IN_ROWS: &str = "\ts1\ts2\ts3\ts4\nA\t1.5\t2\t3\t4\nB\t-2\t0.25\t100\t7\n";
const VALUES: [[f64; 4]; 2] = [[1.5, 2.0, 3.0, 4.0], [-2.0, 0.25, 100.0, 7.0]];

fn read(text: impl AsRef<[u8]>) -> Result<Expression, ReadError> {
    Expression::from_reader(text.as_ref())
}

#[track_caller]
fn assert_clean(reader: &ExpressionReader, text: impl AsRef<[u8]>) {
    let shown = String::from_utf8_lossy(text.as_ref());
    let (expression, _) =
        reader.read_from(text.as_ref()).unwrap_or_else(|e| panic!("{e}\n{shown}"));
    assert_eq!(expression.genes(), ["A", "B"], "{shown}");
    assert_eq!(columns(&expression), VALUES, "{shown}");
}

#[test]
fn every_way_of_saving_a_table_reads_alike() {
    let quoted = format!("\"{}\"", CLEAN.trim().replace('\t', "\", \"").replace('\n', "\"\n\""));
    let texts = [
        CLEAN.to_owned(),
        CLEAN.replace('\t', ","),
        CLEAN.replace('\t', ";"),
        CLEAN.replace('\t', ";").replace('.', ","),
        CLEAN.replace('.', ","),
        CLEAN.replace('\t', "   ").replace('\n', " \n  "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\t\n"),
        CLEAN.replace('\n', "\n\n \n\t\t\n"),
        CLEAN.replace('-', "−"),
        CLEAN.replace("sample", "Sample ID"),
        CLEAN.trim().to_owned(),
        quoted,
        format!("\u{feff}{CLEAN}"),
        format!("#{CLEAN}"),
        format!("# made by a tool, \"v2\n#\n{CLEAN}"),
        format!("Expression, first run\n{CLEAN}"),
        format!("Expression\t\t\nExported by\tlab\t\n\t\t\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace('\t', ";")),
        format!("```\n{CLEAN}```\n"),
        "A B\n1.5 -2\n2 0.25\n3 100\n4 7\n".into(),
        ",sample,A,B,note\n0,s1,1.5,-2,ok\n1,s2,2,0.25,\n2,s3,3,100,ok\n3,s4,4,7,odd\n".into(),
        "A,B,checked\n1.5,-2,yes\n2,0.25,yes\n3,100,no\n4,7,yes\n".into(),
        format!("{CLEAN}Total\t10.5\t105.25\n\t\t\n"),
        format!("!Series_title\t\"x\"\n{CLEAN}!series_matrix_table_end\n"),
        format!("Gene{IN_ROWS}").replace('s', "time_"),
        format!("Gene{IN_ROWS}"),
        "#1.2\n2\t4\nGene\tDescription\ta\tb\tc\td\nA\tx y\t1.5\t2\t3\t4\nB\tz\t-2\t.25\t100\t7"
            .into(),
        "Geneid,Chr,Length,a,b,c,d\nA,1,900,1.5,2,3,4\nB,X,800,-2,.25,100,7".into(),
        "gene,sample,value\nA,a,1.5\nA,b,2\nA,c,3\nA,d,4\nB,d,7\nB,c,100\nB,b,.25\nB,a,-2".into(),
    ];
    let reader = ExpressionReader::new();
    texts.iter().for_each(|text| assert_clean(&reader, text));
    let (start, end) = CLEAN.as_bytes().split_at(20);
    assert_clean(&reader, [gzip(start), gzip(end)].concat());
    let utf16 = "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_clean(&reader, utf16.collect::<Vec<_>>());
}

#[test]
fn orientation_comes_from_evidence_or_is_asked_for() {
    let r_style = CLEAN.strip_prefix("sample\t").unwrap();
    for (text, orientation) in [
        (IN_ROWS, Orientation::GenesInRows),
        (&IN_ROWS[1..], Orientation::GenesInRows),
        (r_style, Orientation::GenesInColumns),
    ] {
        assert_fails(read(text), &["cannot tell", "A, B", "s1, s2, s3, …"]);
        assert_clean(&ExpressionReader::new().orientation(orientation), text);
        assert_clean(&ExpressionReader::new().expect_genes("regulators", ["B", "Z"]), text);
    }
    let ensembl = IN_ROWS.replace('A', "ENSG00000000003").replace('B', "ENSG00000000005.2");
    assert_eq!(columns(&read(ensembl).unwrap()), VALUES);
}

#[test]
fn a_column_of_entrez_ids_is_not_taken_for_a_gene() {
    let rows: String = (0..30).map(|row| format!("{}\t0.5\t1\t2\t{row}\n", 7157 + row)).collect();
    let text = format!("NCBI\ta\tb\tc\td\n{rows}");
    assert_fails(read(&text), &["cannot tell", "7157"]);
    let reader = ExpressionReader::new().expect_genes("targets", ["7158"]);
    assert_eq!(reader.read_from(text.as_bytes()).unwrap().0.genes().len(), 30);
}

#[test]
fn names_stay_names() {
    let names = ["1-Mar", "NA", "7157", "T", "TIMELESS", "rep", "ko", "Chip"];
    let in_rows: String = names.iter().map(|name| format!("{name},1,2,3,4\n")).collect();
    assert_eq!(read(format!("gene,a,b,c,d\n{in_rows}")).unwrap().genes(), names);
    let in_columns =
        format!("{}\n{}", names.join(","), "1,2,3,4,5,6,7,9\n2,2,3,4,5,6,7,9\n".repeat(2));
    assert_eq!(read(in_columns).unwrap().genes(), names);
    assert_eq!(
        read(format!("7157 672\n{}", "0.5 2\n1.5 2\n".repeat(2))).unwrap().genes(),
        ["7157", "672"]
    );
}

#[test]
fn a_table_without_a_header_is_read_on_request_only() {
    let numbers = "1.5 -2\n2 0.25\n3 100\n4 7\n";
    let named = IN_ROWS.split_once('\n').unwrap().1;
    for text in [numbers, named, "A,1,2,3,4\nB,5,6,7,8\n"] {
        assert_fails(read(text), &["line 1", "add a header"]);
    }
    let reader = ExpressionReader::new().no_header(true);
    let (expression, _) = reader.read_from(numbers.as_bytes()).unwrap();
    assert_eq!(expression.genes(), ["G1", "G2"]);
    assert_eq!(columns(&expression), VALUES);
    assert_clean(&reader.orientation(Orientation::GenesInRows), named);
}

#[test]
fn missing_values_are_located_or_treated() {
    for gap in ["", "NA", "NaN", "inf", "-Inf", "1e999", "#DIV/0!", "high", "5%", "1,234"] {
        let text = format!("{}s5\t6\t1\n", CLEAN.replace("0.25", gap)).replace('\n', "\r");
        assert_fails(read(&text), &["line 3, column 3", "\"B\"", gap, "missing values"]);
        let with = |policy| ExpressionReader::new().missing(policy).read_from(text.as_bytes());
        let (expression, report) = with(Missing::DropSamples).unwrap();
        assert_eq!(expression.sample_names().unwrap(), ["s1", "s3", "s4", "s5"]);
        assert_eq!(*expression.values(0), [1.5, 3.0, 4.0, 6.0]);
        assert!(report.to_string().contains("dropped 1 sample "));
        let (expression, report) = with(Missing::DropGenes).unwrap();
        assert_eq!(expression.genes(), ["A"]);
        assert!(report.to_string().contains("dropped 1 gene (B)"));
        let (expression, report) = with(Missing::Impute).unwrap();
        assert_eq!(*expression.values(1), [-2.0, 26.5, 100.0, 7.0, 1.0]);
        assert!(report.to_string().contains("imputed 1 missing value"));
    }
    assert_fails(
        read(format!("gene{}", IN_ROWS.replace("100", "NA"))),
        &["line 3, column 4", "\"B\""],
    );
    assert_fails(read("A,B\nNA,1\n2,2\n3,3\n4,4\n"), &["line 2, column 1", "\"A\""]);
}

#[test]
fn duplicate_genes_are_located_or_merged() {
    let text = CLEAN.replace('B', "A");
    assert_fails(read(&text), &["line 1, column 2", "line 1, column 3", "merge them"]);
    assert_fails(read(format!("gene{}", IN_ROWS.replace('B', "A"))), &["line 2", "line 3"]);
    let reader = ExpressionReader::new().merge_duplicates(true);
    let (expression, _) = reader.read_from(text.as_bytes()).unwrap();
    assert_eq!(columns(&expression), [[-0.25, 1.125, 51.5, 5.5]]);
}

#[test]
fn names_that_match_nothing_are_explained() {
    let expect = |text: &str, names: &[&str]| {
        let reader = ExpressionReader::new().expect_genes("regulators", names.iter().copied());
        reader.read_from(text.as_bytes()).map(|(_, report)| report.to_string())
    };
    let partial = expect(CLEAN, &["A", "Z"]).unwrap();
    assert_eq!(partial, "4 samples × 2 genes; 1 of 2 regulators found (not Z)");
    assert!(expect(CLEAN, &["a", "B"]).unwrap().ends_with("found, 1 regardless of case"));
    assert!(expect(IN_ROWS, &["a"]).unwrap().ends_with("genes in rows"));
    assert_fails(expect(CLEAN, &["X", "Y"]), &["regulators (X, Y)", "(A, B)"]);
    assert_fails(expect(CLEAN, &["ENSG00000141510"]), &["Ensembl", "symbols"]);
}

#[test]
fn broken_files_are_refused_with_the_cause() {
    assert!(matches!(*read("\n\n").unwrap_err().fault, Fault::Empty));
    assert!(matches!(*read("A\tB\n").unwrap_err().fault, Fault::HeaderOnly));
    assert_fails(read(CLEAN.replace("\t1e2", "")), &["line 4", "expected 3 fields, found 2"]);
    assert_fails(read(CLEAN.replace("1e2", "1\t2")), &["line 4", "found 4"]);
    assert_fails(read(CLEAN.replace("s3", "\"s3")), &["line 4", "quote"]);
    assert_fails(read("A,B\n1,2\n3,4\n"), &["too few samples: 2"]);
    assert_fails(read(b"A,B\n1,2\n\xe9,4\n"), &["line 3", "UTF-8"]);
    let compressed = gzip(CLEAN.as_bytes());
    for end in 2..compressed.len() {
        assert_fails(read(&compressed[..end]), &["gzip"]);
    }
    assert_fails(Expression::read("no/such.tsv"), &["no/such.tsv"]);
    assert_fails(ExpressionReader::new().layer("x").read_from(CLEAN.as_bytes()), &["a layer"]);
}
