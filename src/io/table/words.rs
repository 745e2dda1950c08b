//! The words by which headings and cells say what they are. docs/formats.md lists those that change
//! the model; the rest only keep a column from being taken for a measurement.

use crate::io::Role;

/// A set of words, compared without case, spaces or punctuation.
#[derive(Clone, Copy)]
pub(in crate::io) struct Words(pub(in crate::io) &'static str);

pub(in crate::io) const GENE: Words = Words(
    "gene genes genesymbol genesymbols symbol hgncsymbol genename genenames featurename name geneid \
     geneids feature features featureid probe probeid probeset probesetid idref orf locus locustag \
     entrez entrezid entrezgeneid ensembl ensemblid ensemblgeneid accession transcript transcriptid \
     targetid trackingid protein",
);
pub(in crate::io) const SAMPLE: Words = Words(
    "sample samples sampleid samplename cell cells cellid cellname barcode barcodes array chip",
);
/// Heads a column of names, without saying of what.
pub(in crate::io) const NAME: Words =
    Words("id name names index rowname rownames unnamed0 description");
pub(in crate::io) const VALUE: Words =
    Words("value expression expr count counts tpm fpkm rpkm cpm level abundance intensity");
pub(in crate::io) const REGULATOR: Words = Words(
    "regulator regulators regulatorygene regulatorgene regulatorgenename regulatorname tfname tf tfs transcriptionfactor \
     transcriptionfactors sourcegenesymbol source sourcegene src from gene1 genea node1 parent cause",
);
pub(in crate::io) const TARGET: Words = Words(
    "targetgenesymbol target targets targetgene regulatedname regulatedgene to dst gene2 geneb node2 child",
);
/// In order of preference.
pub(in crate::io) const SCORE: Words = Words(
    "probability prob posterior prior edgeweight weight importance score confidence combinedconfidences value",
);
/// Names the last row or column of a spreadsheet.
pub(in crate::io) const TOTAL: Words = Words("total totals sum grandtotal");
/// What counting and testing tools put beside the samples.
pub(in crate::io) const GENE_DETAIL: Words = Words(
    "chr chrom chromosome seqnames start end strand length width genelength effectivelength efflength \
     basemean log2foldchange lfcse stat pvalue padj logfc aveexpr logcpm adjpval fdr qvalue mean median",
);
/// What counting tools put below the genes, apart from names that start with two underscores.
const COUNTER: Words = Words(
    "nunmapped nmultimapping nnofeature nambiguous nofeature ambiguous toolowaqual notaligned alignmentnotunique",
);
/// Annotations whose numbers are labels.
pub(in crate::io) const LABELS: Words = Words(
    "batch plate lane condition group donor patient subject cluster clusters leiden louvain celltype sex replicate",
);
/// Any part of the heading of a column that tells replicates apart; and one that certainly does not.
pub(in crate::io) const REPLICATE: Words =
    Words("replicate rep subject individual trajectory donor patient animal mouse");
pub(in crate::io) const CONDITION: Words = Words("condition lineage");
/// Any part of a heading that shows it to be about the samples.
const ANNOTATION: Words = Words(
    "time timepoint pseudotime day days hour hours minutes week weeks dose concentration temperature \
     treatment treated perturbation age stage survival event status umap umap1 umap2 tsne tsne1 tsne2 \
     ncount nfeature counts genes umi percent pct score depth libsize unnamed",
);
const UNITS: Words =
    Words("s sec seconds min mins minutes h hr hrs hour hours d day days week weeks");

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

pub(in crate::io) fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty())
}

impl Words {
    /// Which of the words a text is.
    fn position(self, text: &str) -> Option<usize> {
        // RegulonDB numbers its headings.
        let text =
            text.split_once(')').filter(|it| it.0.parse::<u8>().is_ok()).map_or(text, |it| it.1);
        // Wide tables ask about every gene, and most have a digit that no word has.
        if text.bytes().any(|byte| matches!(byte, b'3'..=b'9')) {
            return None;
        }
        let key = letters(text);
        self.0.contains(&key).then(|| self.0.split(' ').position(|word| word == key))?
    }

    pub(in crate::io) fn has(self, text: &str) -> bool {
        self.position(text).is_some()
    }

    pub(in crate::io) fn has_part_of(self, text: &str) -> bool {
        self.has(text) || parts(text).any(|part| part.len() < text.len() && self.has(part))
    }

    /// The column headed by the earliest of these words.
    pub(in crate::io) fn find(self, header: &[String]) -> Option<usize> {
        let ranked = header.iter().zip(0..).filter_map(|(name, c)| Some((self.position(name)?, c)));
        ranked.min().map(|(_, column)| column)
    }
}

pub(in crate::io) fn heads_names(name: &str) -> bool {
    [GENE, SAMPLE, NAME].iter().any(|words| words.has(name))
}

/// Heads a covariate of any name.
pub(in crate::io) const COVARIATE_PREFIX: &str = "covariate:";

/// The role of a fact about the samples, if its heading leaves no doubt. Where no heading is a gene,
/// `is_sheet` lets short words count.
pub(in crate::io) fn certain_role(name: &str, is_sheet: bool) -> Option<Role> {
    let mut words = parts(name);
    let is_time = Words("time timepoint").has(words.next().unwrap_or(""))
        && words.all(|unit| UNITS.has(unit));
    Some(match name {
        _ if name
            .get(..COVARIATE_PREFIX.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(COVARIATE_PREFIX)) =>
        {
            Role::Covariate
        }
        _ if is_time || Words("timepoint timepoints times").has(name) => Role::Time,
        _ if Words("pseudotime").has(name.trim_end_matches(char::is_numeric)) => Role::Pseudotime,
        _ if Words(
            "series replicate experiment subject individual trajectory lineage condition",
        )
        .has(name) =>
        {
            Role::Series
        }
        _ if Words("prevcol predecessor").has(name) => Role::Predecessor,
        _ if is_sheet && Words("delt").has(name) => Role::Interval,
        _ if is_sheet && Words("rep").has(name) => Role::Series,
        _ if Words("knockout knockouts knockdown knockdowns").has(name)
            || is_sheet && Words("ko").has(name) =>
        {
            Role::Perturbed
        }
        _ if Words("overexpression overexpressed").has(name) => Role::Overexpressed,
        _ if Words("batch plate lane").has(name) => Role::Category,
        _ => return None,
    })
}

/// Whether a name among the genes is none. The worm has genes such as `age-1`.
pub(in crate::io) fn is_no_gene(name: &str) -> bool {
    let is_worm_gene =
        || name.rsplit_once('-').is_some_and(|(_, number)| number.parse::<u8>().is_ok());
    let is_component = || name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("pc_"));
    name.starts_with("__")
        || COUNTER.has(name)
        || is_component()
        || (ANNOTATION.has_part_of(name) || LABELS.has_part_of(name)) && !is_worm_gene()
}

/// Whether a cell stands for a value that is absent or unusable.
pub(in crate::io) fn is_missing(text: &str) -> bool {
    const MARKS: [&str; 12] =
        ["", "na", "n/a", "nan", "<na>", "null", "nd", "?", ".", "inf", "infinity", "missing"];
    // Spreadsheet errors: #N/A, #DIV/0!, #NAME?
    let error = text.starts_with('#') && (text.ends_with(['!', '?']) || text == "#N/A");
    error || MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(text.trim_start_matches('-')))
}

/// Whether a cell is a name or a remark, as opposed to a number, however badly written.
pub(in crate::io) fn is_word(text: &str) -> bool {
    !is_missing(text) && (text.starts_with(char::is_alphabetic) || !text.contains(char::is_numeric))
}

pub(in crate::io) fn yes_or_no(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_any(["yes", "true"]) { Some(true) } else { is_any(["no", "false"]).then_some(false) }
}
