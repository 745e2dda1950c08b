//! Drawing, on kuva's scenes. Lengths are in CSS pixels, with y pointing down.

use kuva::render::render::{PathData, Primitive, Scene, TextAnchor, build_path};

pub(super) type Point = (f64, f64);

pub(super) const INK: &str = "#222222";
pub(super) const GREY: &str = "#777777";
pub(super) const FAINT: &str = "#e6e6e6";
/// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
pub(super) const PALETTE: [&str; 12] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255",
    "#999933", "#332288", "#88ddbb", "#7a4a1e",
];

pub(super) const MARGIN: f64 = 16.0;
/// Font sizes of ticks and names, and of axis titles.
pub(super) const SMALL: u32 = 11;
pub(super) const LARGE: u32 = 13;
/// The width and the height that a slanted label takes, over its length.
pub(super) const SLANT: f64 = std::f64::consts::FRAC_1_SQRT_2;
/// Longer names lose their middle, as identifiers tend to differ at their ends.
const LONGEST_NAME: usize = 41;

/// Lines are solid, because kuva does not scale dashes with a PNG.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub(super) colour: &'static str,
    pub(super) width: f64,
}

impl Pen {
    pub(super) const fn solid(colour: &'static str, width: f64) -> Self {
        Self { colour, width }
    }
}

/// A scene that grows to the right and down to hold what is drawn.
pub(super) struct Canvas(pub(super) Scene);

impl Canvas {
    pub(super) fn new() -> Self {
        let mut scene = Scene::new(2.0 * MARGIN, 2.0 * MARGIN);
        scene.font_family = Some("DejaVu Sans, Verdana, Arial, sans-serif".into());
        scene.text_color = Some(INK.into());
        Self(scene)
    }

    pub(super) fn under_title(mut self, title: &str) -> Self {
        const ROOM: f64 = 28.0;
        let transform = Some(format!("translate(0,{ROOM})"));
        self.0
            .elements
            .insert(0, Primitive::GroupStart { transform, title: None, extra_attrs: None });
        self.0.add(Primitive::GroupEnd);
        self.0.height += ROOM;
        self.text((MARGIN, MARGIN + 4.0), title, LARGE + 2, TextAnchor::Start);
        self
    }

    pub(super) fn line(&mut self, points: &[Point], pen: Pen) {
        self.cover(points);
        self.0.add(Primitive::PolyLine {
            points: points.to_vec(),
            stroke: pen.colour.into(),
            stroke_width: pen.width,
            stroke_dasharray: None,
        });
    }

    pub(super) fn polygon(&mut self, points: &[Point], fill: &str, outline: Pen) {
        self.cover(points);
        self.0.add(Primitive::Path(Box::new(PathData {
            d: build_path(points) + " Z",
            fill: Some(fill.into()),
            stroke: outline.colour.into(),
            stroke_width: outline.width,
            opacity: None,
            stroke_dasharray: None,
        })));
    }

    pub(super) fn rectangle(&mut self, (x, y): Point, (width, height): Point, fill: &str) {
        self.cover(&[(x + width, y + height)]);
        let (fill, stroke, stroke_width, opacity) = (fill.into(), None, None, None);
        self.0.add(Primitive::Rect { x, y, width, height, fill, stroke, stroke_width, opacity });
    }

    pub(super) fn dot(&mut self, (cx, cy): Point, r: f64, fill: &str) {
        let (fill, fill_opacity, stroke, stroke_width) = (fill.into(), None, None, None);
        self.0.add(Primitive::Circle { cx, cy, r, fill, fill_opacity, stroke, stroke_width });
    }

    /// Text whose capitals are centred on the height of `at`.
    pub(super) fn text(&mut self, (x, y): Point, text: &str, size: u32, anchor: TextAnchor) {
        let overhang = match anchor {
            TextAnchor::Start => 1.0,
            TextAnchor::Middle => 0.5,
            TextAnchor::End => 0.0,
        };
        let baseline = y + 0.365 * f64::from(size);
        self.cover(&[(x + overhang * text_width(text, size), baseline)]);
        self.add_text((x, baseline), text, size, anchor, None);
    }

    /// The title of a vertical axis.
    pub(super) fn upright_text(&mut self, at: Point, text: &str) {
        self.add_text(at, text, LARGE, TextAnchor::Middle, Some(-90.0));
    }

    /// A column's label, which rises to the right from `at`.
    pub(super) fn slanted_text(&mut self, (x, y): Point, text: &str) {
        self.cover(&[(x + SLANT * text_width(text, SMALL), y)]);
        self.add_text((x, y), text, SMALL, TextAnchor::Start, Some(-45.0));
    }

    /// A square of colour with its meaning. Gives where the next may start.
    pub(super) fn key(&mut self, (x, y): Point, colour: &str, text: &str) -> f64 {
        self.rectangle((x, y), (10.0, 10.0), colour);
        self.text((x + 15.0, y + 5.0), text, SMALL, TextAnchor::Start);
        x + 32.0 + text_width(text, SMALL)
    }

    fn add_text(
        &mut self,
        (x, y): Point,
        text: &str,
        size: u32,
        anchor: TextAnchor,
        rotate: Option<f64>,
    ) {
        // XML forbids these characters, and kuva would typeset what lies between dollar signs.
        let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let content = text.replace(forbidden, "\u{fffd}").replace('$', "\\$");
        self.0.add(Primitive::Text {
            x,
            y,
            content,
            size,
            anchor,
            rotate,
            bold: false,
            color: None,
        });
    }

    fn cover(&mut self, points: &[Point]) {
        for (x, y) in points {
            self.0.width = self.0.width.max((x + MARGIN).ceil());
            self.0.height = self.0.height.max((y + MARGIN).ceil());
        }
    }
}

pub(super) fn sign_colour(effect: f64) -> &'static str {
    if effect > 0.0 {
        PALETTE[0]
    } else if effect < 0.0 {
        PALETTE[1]
    } else {
        GREY
    }
}

/// About the width of text in DejaVu Sans. kuva keeps its exact measure private.
pub(super) fn text_width(text: &str, size: u32) -> f64 {
    let em = |c| match c {
        'i' | 'j' | 'l' | 'I' | 'J' | '.' | ',' | ':' | ' ' => 0.31,
        'f' | 'r' | 't' | '-' | '(' | ')' => 0.39,
        'a'..='l' | 'n'..='v' | 'x'..='z' | '_' => 0.61,
        '0'..='9' => 0.64,
        'A'..='L' | 'N'..='V' | 'X'..='Z' => 0.71,
        _ => 0.97,
    };
    text.chars().map(em).sum::<f64>() * f64::from(size)
}

pub(super) fn widest(names: &[String]) -> f64 {
    names.iter().map(|name| text_width(name, SMALL)).fold(0.0, f64::max)
}

pub(super) fn shortened(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    if letters.len() <= LONGEST_NAME {
        return name.to_owned();
    }
    let (start, end) = (&letters[..LONGEST_NAME / 2], &letters[letters.len() - LONGEST_NAME / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// A rectangle whose coordinates run from 0 to 1, rightwards and upwards.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub(super) corner: Point,
    pub(super) size: Point,
}

impl Panel {
    pub(super) fn at(&self, (x, y): Point) -> Point {
        (self.corner.0 + x * self.size.0, self.corner.1 + (1.0 - y) * self.size.1)
    }

    /// Grid lines, ticks and title of the horizontal axis.
    pub(super) fn x_axis(&self, canvas: &mut Canvas, title: &str) {
        for tick in ticks() {
            let (x, y) = self.at((tick, 0.0));
            canvas.line(&[(x, y), self.at((tick, 1.0))], Pen::solid(FAINT, 0.7));
            canvas.line(&[(x, y), (x, y + 4.0)], Pen::solid(INK, 0.9));
            canvas.text((x, y + 14.0), &format!("{tick:.1}"), SMALL, TextAnchor::Middle);
        }
        canvas.line(&[self.at((0.0, 0.0)), self.at((1.0, 0.0))], Pen::solid(INK, 0.9));
        let (x, y) = self.at((0.5, 0.0));
        canvas.text((x, y + 35.0), title, LARGE, TextAnchor::Middle);
    }

    pub(super) fn axes(&self, canvas: &mut Canvas, x_title: &str, y_title: &str) {
        for tick in ticks() {
            let (x, y) = self.at((0.0, tick));
            canvas.line(&[(x, y), self.at((1.0, tick))], Pen::solid(FAINT, 0.7));
            canvas.line(&[(x - 4.0, y), (x, y)], Pen::solid(INK, 0.9));
            canvas.text((x - 8.0, y), &format!("{tick:.1}"), SMALL, TextAnchor::End);
        }
        self.x_axis(canvas, x_title);
        canvas.line(&[self.at((0.0, 0.0)), self.at((0.0, 1.0))], Pen::solid(INK, 0.9));
        let (x, y) = self.at((0.0, 0.5));
        canvas.upright_text((x - 36.0, y), y_title);
    }
}

fn ticks() -> impl Iterator<Item = f64> {
    (0..=5).map(|tick| f64::from(tick) / 5.0)
}
