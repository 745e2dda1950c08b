//! What each column means: nothing changes the model unless that is certain, or said.

use bma::Expression;
use bma::io::{ExpressionReader, Note, ReadError, ReadReport, Role, TableReader};

use crate::{assert_fails, columns, file, table};

const GENES: [&str; 3] = ["lexA", "recA", "sulA"];

fn values(sample: usize) -> String {
    format!("{}.5,{}.25,{}.5", sample * 5 % 7, sample * 3 % 5, sample % 4)
}

fn clean() -> String {
    table(",lexA,recA,sulA", 12, |at| format!("m{at},{}", values(at)))
}

fn reader() -> ExpressionReader {
    ExpressionReader::new().expect_genes("regulators", ["lexA"])
}

fn with_sheet(
    reader: ExpressionReader,
    sheet: &str,
) -> Result<(Expression, ReadReport), ReadError> {
    let sheet = file(".csv", sheet);
    reader.sample_sheet(sheet.path()).read_from(clean().as_bytes())
}

fn covariates(expression: &Expression) -> Vec<&str> {
    expression.covariates().iter().map(|it| it.name.as_str()).collect()
}

#[test]
fn only_certain_headings_change_the_model() {
    let header = "id,celltype,leiden,UMAP_1,time_to_event,dpt_pseudotime,plate,covariate:age";
    let row = |at: usize| {
        format!(
            "m{at},{},{},0.{at},{},0.{at},p{},{at}",
            ["B", "T"][at % 2],
            at % 3,
            90 - at,
            at / 6
        )
    };
    let sheet = table(header, 12, row);
    let (expression, report) = with_sheet(reader(), &sheet).unwrap();
    assert_eq!((covariates(&expression), report.series), (vec!["plate=p1", "age"], None));
    let unused = report.notes.iter().find(|note| matches!(note, Note::Unused(_))).unwrap();
    assert!(header.split(',').skip(1).take(5).all(|name| unused.to_string().contains(name)));

    let asked = reader().role("celltype", Role::Covariate).role("plate", Role::Unused);
    assert_eq!(covariates(&with_sheet(asked, &sheet).unwrap().0), ["celltype=T", "age"]);
    let ordered = with_sheet(reader().role("dpt_pseudotime", Role::Pseudotime), &sheet).unwrap();
    assert!(ordered.1.notes.contains(&Note::Pseudotime));
    assert_fails(with_sheet(reader().role("hour", Role::Time), &sheet), &["\"hour\"", "leiden"]);
}

#[test]
fn annotations_beside_the_values_are_no_genes() {
    let expected = reader().read_from(clean().as_bytes()).unwrap().0;
    for heading in ["dose", "day", "Unnamed: 0.1", "time_to_event"] {
        let text = table(&format!(",{heading},lexA,recA,sulA"), 12, |at| {
            format!("m{at},{at},{}", values(at))
        });
        let (expression, report) = reader().read_from(text.as_bytes()).unwrap();
        assert_eq!((expression.genes(), report.series), (expected.genes(), None), "{heading}");
        assert_eq!(columns(&expression), columns(&expected));
        let said = reader().role(heading, Role::Gene).read_from(text.as_bytes()).unwrap().0;
        assert_eq!(said.genes().len(), 4);
    }
}

#[test]
fn summaries_and_statistics_are_neither_genes_nor_samples() {
    let counts =
        |gene: usize| format!("{},{},{},{}", 7 + gene, 30 - 9 * gene, 11 * gene, 4 + gene % 2);
    let summary = "__no_feature,900,800,850,700\nN_unmapped,50,40,30,60\n";
    for (headings, extra, rest) in [
        ("", "", summary),
        ("seqnames,start,end,width,strand,", "chr1,100,900,801,+,", ""),
        ("baseMean,log2FoldChange,pvalue,padj,", "12.5,-0.3,0.01,0.2,", ""),
    ] {
        let rows = table(&format!("gene,{headings}a,b,c,d"), 3, |at| {
            format!("{},{extra}{}", GENES[at], counts(at))
        });
        let (expression, report) = reader().read_from((rows + rest).as_bytes()).unwrap();
        assert_eq!((expression.genes(), report.samples), (&GENES.map(String::from)[..], 4));
    }
    let one_sample = table("gene_id,length,expected_count,TPM,FPKM", 3, |at| {
        format!("{},{}", GENES[at], counts(at))
    });
    assert_fails(reader().read_from(one_sample.as_bytes()), &["units"]);
}

#[test]
fn the_column_with_the_samples_names_is_the_key() {
    let sheet = table("batch,mouse", 12, |at| format!("b{},m{}", at / 6, 11 - at));
    let (expression, report) = with_sheet(ExpressionReader::new(), &sheet).unwrap();
    assert_eq!(expression.genes(), GENES);
    assert_eq!(expression.covariates()[0].values[0], 1.0);
    assert!(!report.notes.contains(&Note::ByPosition));

    let others = sheet.replace(",m", ",x");
    assert_fails(with_sheet(reader(), &others), &["m0"]);
    let nameless = table("batch", 12, |at| format!("b{}", at / 6));
    assert!(with_sheet(reader(), &nameless).unwrap().1.notes.contains(&Note::ByPosition));
}

#[test]
fn with_a_time_the_condition_separates_series() {
    let row = |at: usize| format!("m{at},{},{},{}", ["heat", "cold"][at / 6], at / 3 % 2, at % 3);
    let series = |header: &str| with_sheet(reader(), &table(header, 12, row)).map(|it| it.1.series);
    assert_eq!(series("sample,Condition,replicate,time").unwrap(), Some(4));
    assert_eq!(series("sample,condition,replicate,age").unwrap(), None);
    let sheet = table("sample,strain,flask,h", 12, row);
    let said =
        reader().role("strain", Role::Series).role("flask", Role::Series).role("h", Role::Time);
    assert_eq!(with_sheet(said, &sheet).unwrap().1.series, Some(4));
    let titled = table("Design,,,\nsample,condition,replicate,time", 12, row);
    assert_eq!(with_sheet(reader(), &titled).unwrap().1.series, Some(4));
}

#[test]
fn an_order_that_is_not_certain_is_asked_about() {
    let sheet = table(",Lineage1,Lineage2", 12, |at| format!("m{at},{at},{}", 12 - at));
    assert_fails(with_sheet(reader(), &sheet), &["pseudotime=Lineage1"]);
    let said = reader().role("Lineage1", Role::Pseudotime).role("Lineage2", Role::Unused);
    assert_eq!(with_sheet(said, &sheet).unwrap().1.series, Some(1));
}

#[test]
fn a_schema_is_shown_and_each_part_can_be_set() {
    let expected = reader().read_from(clean().as_bytes()).unwrap().0;
    let odd = file(".txt", format!("run 7\n{}", clean().replace(',', "|").replace('.', ",")));
    assert!(reader().read(odd.path()).is_err());
    let settings =
        [("delimiter", "|"), ("decimal", "comma"), ("skip-lines", "1"), ("orientation", "columns")];
    let table = settings
        .iter()
        .fold(TableReader::new(), |table, (key, value)| table.set(key, value).unwrap());
    let reader = ExpressionReader::new().table(table);
    let opened = reader.open(odd.path()).unwrap();
    let shown = opened.schema().to_string();
    assert!(
        settings.iter().all(|(key, value)| shown.contains(&format!("{key:14}{value}"))),
        "{shown}"
    );
    assert!(shown.contains("gene          column lexA, recA, sulA"), "{shown}");
    assert_eq!(opened.read().unwrap().0, expected);
    assert_fails(TableReader::new().set("colour", "3"), &["colour", "regulator"]);
}

#[test]
fn a_point_that_may_mark_thousands_is_asked_about() {
    let text = "gene;a;b;c;d\nlexA;812;1.204;990;2.310\nrecA;77;90;1.001;64\nsulA;5;12;9;30\n";
    assert_fails(reader().read_from(text.as_bytes()), &["line 2", "thousands"]);
    let said = reader().table(TableReader::new().set("decimal", "comma").unwrap());
    assert_eq!(
        *said.read_from(text.as_bytes()).unwrap().0.values(0),
        [812.0, 1204.0, 990.0, 2310.0]
    );
}

#[test]
fn what_cannot_be_read_is_named() {
    let flat = table(",lexA,recA", 6, |at| format!("m{at},0,0"));
    assert_fails(reader().read_from(flat.as_bytes()), &["vary"]);
    assert_fails(reader().read_from(clean().replace(',', "|").as_bytes()), &["delimiter"]);
    for (start, name) in
        [(&b"PAR1\x15\x04"[..], "Parquet"), (b"\x28\xb5\x2f\xfd\0", "zstd"), (b"RDX3\nX\n", "R ")]
    {
        assert_fails(reader().read_from(start), &[name, "not read"]);
    }
}

#[test]
fn reading_stays_within_its_limits() {
    let endless = std::io::BufReader::new(std::io::repeat(b'7'));
    assert_fails(reader().read_from(endless), &["line 1", "limit"]);
    let mut small = TableReader::new();
    small.memory_budget = Some(1 << 20);
    let long = table(",lexA,recA,sulA", 60_000, |at| format!("m{at},{}", values(at)));
    assert_fails(reader().table(small).read_from(long.as_bytes()), &["memory budget"]);
}

#[test]
fn gct_of_either_version() {
    let rows = |extra: &str| {
        GENES.map(|gene| format!("{gene}\t{extra}\t1\t{}\t3\t5\n", gene.as_bytes()[0])).concat()
    };
    let old = format!("#1.2\n3\t4\nName\tDescription\ta\tb\tc\td\n{}", rows("none"));
    let new =
        format!("#1.3\n3\t4\t1\t1\nid\tlandmark\ta\tb\tc\td\nbatch\tna\t1\t1\t2\t2\n{}", rows("1"));
    let [old, new] = [old, new].map(|text| Expression::from_reader(text.as_bytes()).unwrap());
    assert_eq!((new.genes(), columns(&new)), (old.genes(), columns(&old)));
    assert_eq!((&*old.values(0), covariates(&new)), (&[1.0, 108.0, 3.0, 5.0][..], vec!["batch=2"]));
}

#[test]
fn row_names_may_come_last_without_a_heading() {
    let text = table("lexA,recA,sulA,", 12, |at| format!("{},m{at}", values(at)));
    let read = |text: String| reader().read_from(text.as_bytes()).unwrap().0;
    assert_eq!(read(text), read(clean()));
}
