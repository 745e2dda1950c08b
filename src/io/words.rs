//! The words by which headers and cells say what they are.

/// A set of header words, compared without case, spaces or punctuation.
#[derive(Clone, Copy)]
pub(super) struct Words(&'static str);

pub(super) const GENE: Words = Words(
    "gene genes geneid geneids genename genenames genesymbol symbol hgncsymbol feature features \
     featureid probe probeid probeset probesetid idref orf locus locustag entrez entrezid \
     entrezgeneid ensembl ensemblid ensemblgeneid transcript transcriptid targetid trackingid protein",
);
pub(super) const SAMPLE: Words = Words(
    "sample samples sampleid samplename cell cells cellid cellname barcode barcodes array chip",
);
/// Heads a column of names, without saying of what.
pub(super) const NAME: Words = Words("id name names index rowname rownames unnamed0 description");
/// What counting tools put between a gene's name and its counts.
pub(super) const GENE_DETAIL: Words = Words("chr chromosome start end strand length genelength");
pub(super) const VALUE: Words =
    Words("value expression expr count counts tpm fpkm rpkm cpm level abundance intensity");
pub(super) const SERIES: Words = Words(
    "series seriesid timeseries replicate replicates experiment trajectory lineage subject individual",
);
pub(super) const KNOCKOUT: Words = Words(
    "knockout knockouts knockdown knockdowns knockedout deletedgenes perturbedgene intervention",
);
/// Covariates whose values are labels even when they are numbers.
pub(super) const CATEGORY: Words = Words("batch condition group donor plate lane cluster celltype");
pub(super) const TREATMENT: Words = Words("treatment dose");
pub(super) const REGULATOR: Words = Words(
    "regulator regulators regulatorygene regulatorgene tf tfs transcriptionfactor source \
     sourcegene src from gene1 genea node1 parent cause",
);
pub(super) const TARGET: Words = Words("target targets targetgene to dst gene2 geneb node2 child");
/// In order of preference.
pub(super) const SCORE: Words = Words(
    "probability prob posterior prior edgeweight weight importance score confidence \
     combinedconfidences value",
);
/// Numbers that are no score: for these, higher is not better.
pub(super) const NOT_SCORE: Words = Words("pvalue pval padj qvalue fdr rank id index");
pub(super) const LABEL: Words = Words("label edge isedge gold true truth sign type");
/// The middle column of a SIF file.
pub(super) const INTERACTION: Words = Words("activates inhibits regulates pp pd");
/// Names the last row or column of a spreadsheet.
pub(super) const TOTAL: Words = Words("total totals sum grandtotal");
pub(super) const CONTROL: Words = Words("none wt wildtype control ctrl");

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

impl Words {
    /// Takes lower-case words with a space between them.
    pub(super) const fn new(words: &'static str) -> Self {
        Self(words)
    }

    /// Which of the words a text is.
    fn position(self, text: &str) -> Option<usize> {
        // Wide tables ask about every gene, and most have a digit that no word has.
        if text.bytes().any(|byte| matches!(byte, b'3'..=b'9')) {
            return None;
        }
        let key = letters(text);
        self.0.contains(&key).then(|| self.0.split(' ').position(|word| word == key))?
    }

    pub(super) fn has(self, text: &str) -> bool {
        self.position(text).is_some()
    }

    /// The column headed by the earliest of these words.
    pub(super) fn find(self, header: &[String]) -> Option<usize> {
        let ranked = header.iter().zip(0..).filter_map(|(name, c)| Some((self.position(name)?, c)));
        ranked.min().map(|(_, column)| column)
    }
}

/// `time`, `Time (h)`, `time_min` or `timepoint`, but not the gene TIMELESS or the sample `time_10`.
pub(super) fn is_time(name: &str) -> bool {
    let first = name.trim_start_matches('#').split([' ', '_', '.', '(', '[', '/']).next();
    Words("time times timepoint timepoints").has(first.unwrap_or(name))
        && !SERIES.has(name)
        && !name.contains(char::is_numeric)
}

pub(super) fn is_pseudotime(name: &str) -> bool {
    name.contains(['p', 'P']) && letters(name).contains("pseudotime")
}

/// Whether a cell stands for a value that is absent or unusable.
pub(super) fn is_missing(text: &str) -> bool {
    const MARKS: [&str; 12] =
        ["", "na", "n/a", "nan", "<na>", "null", "nd", "?", ".", "inf", "infinity", "missing"];
    // Spreadsheet errors: #N/A, #DIV/0!, #NAME?
    let error = text.starts_with('#') && (text.ends_with(['!', '?']) || text == "#N/A");
    error || MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(text.trim_start_matches('-')))
}

/// Whether a cell is a name or a remark, as opposed to a number, however badly written.
pub(super) fn is_word(text: &str) -> bool {
    !is_missing(text) && (text.starts_with(char::is_alphabetic) || !text.contains(char::is_numeric))
}
