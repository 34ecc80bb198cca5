//! Seeded prose, source code and logs, with a long tail of rare words as in real ones.

use fastrand::Rng;

const COMMON: &str = "value name data result item index error path type config state user request file list count \
    node context response event size message buffer table query client server cache order price token parse build \
    read write update create remove check load store send open close start stop retry format handle filter merge \
    session account payment invoice cart product stream queue worker task batch record field column schema route \
    header body status limit offset cursor range block chunk page entry option source target input output reader \
    writer lock timer metric report policy role group member address region shard replica snapshot version module \
    layout render widget theme locale currency amount balance refund shipment vendor catalog review upload image";
const GLUE: &str = "the a of to in and is for that with when it on from before after each not so because should now only";
const SYLLABLES: &str = "ba con de er fi gra hol in jo ka lu men nor op per qui re sta tor un ver wa xi yo zen al tic ment sub pro ing ex";

// In a template: `i` a local identifier, `I` a type, `w` a word, `s` a sentence, `p` a path, `n` a number, `x` a hash.
const CODE: &[&str] = &[
    "def %i(self, %i, %i=None):",
    "    %i = self.%i.%w(%i, %n)",
    "    if %i is None or %i.%w > %n:",
    "        raise %I(\"%s\")",
    "    return %I(%w=%i, %w=%i)",
    "    for %i in %i.%w():",
    "    # %s",
    "class %I(%I):",
    "from %w.%w import %I",
    "",
    "",
    "pub fn %i(&self, %i: &%I) -> Result<%I> {",
    "    let %i = %i.%w().map(|%w| %w.%i)?;",
    "    }",
    "}",
    "/// %s",
    "  const %i = await this.%i({ %w: %n, %w: \"%w\" });",
    "export interface %I { %w: string; %i: number }",
    "        %i[\"%w\"] += %i",
];
const LOG: &[&str] = &[
    "INFO  %w.%I: %i finished in %nms",
    "DEBUG %w.%I: %i=%n %w=%w trace=%x",
    "WARN  %w.%I: %s",
    "INFO  GET /api/%w/%n 200 %nms",
    "INFO  {\"%w\":\"%i\",\"%w\":%n,\"id\":\"%x\"}",
    "DEBUG loaded %p (%n rows)",
];

pub struct Text {
    pub rng: Rng,
    common: Vec<&'static str>,
    glue: Vec<&'static str>,
    syllables: Vec<&'static str>,
    /// The names in use in the file or log being written.
    identifiers: Vec<String>,
}

impl Text {
    pub fn new(seed: u64) -> Self {
        let split = |words: &'static str| words.split_whitespace().collect();
        let mut text = Self {
            rng: Rng::with_seed(seed),
            common: split(COMMON),
            glue: split(GLUE),
            syllables: split(SYLLABLES),
            identifiers: Vec::new(),
        };
        text.rename();
        text
    }

    pub fn fill(&mut self, template: &str) -> String {
        let mut out = String::new();
        self.expand(template, &mut out);
        out
    }

    pub fn code(&mut self, bytes: usize) -> String {
        self.lines(bytes, |text, out| {
            let template = CODE[text.rng.usize(..CODE.len())];
            text.expand(template, out);
        })
    }

    pub fn log(&mut self, bytes: usize) -> String {
        let mut time = self.rng.u32(..70_000_000);
        self.lines(bytes, |text, out| {
            time += text.rng.u32(..900);
            let (seconds, template) = (time / 1000, LOG[text.rng.usize(..LOG.len())]);
            *out += &format!(
                "{:02}:{:02}:{:02}.{:03} ",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60,
                time % 1000
            );
            text.expand(template, out);
        })
    }

    /// Writes what `grep -rn` prints.
    pub fn matches(&mut self, bytes: usize) -> String {
        self.lines(bytes, |text, out| {
            let template = CODE[text.rng.usize(..7)];
            text.expand("%p:%n:", out);
            text.expand(template, out);
        })
    }

    pub fn uuid(&mut self) -> String {
        let hex = format!("{:032x}", self.rng.u128(..));
        format!(
            "{}-{}-4{}-a{}-{}",
            &hex[..8],
            &hex[8..12],
            &hex[13..16],
            &hex[17..20],
            &hex[20..]
        )
    }

    fn lines(&mut self, bytes: usize, mut line: impl FnMut(&mut Self, &mut String)) -> String {
        self.rename();
        let mut out = String::with_capacity(bytes + 200);
        while out.len() < bytes {
            line(self, &mut out);
            out.push('\n');
        }
        out
    }

    fn rename(&mut self) {
        self.identifiers = (0..24).map(|_| self.fill("%w_%w")).collect();
    }

    fn expand(&mut self, template: &str, out: &mut String) {
        let mut parts = template.split('%');
        out.extend(parts.next());
        for part in parts {
            match part.as_bytes()[0] {
                b'w' => self.word(out),
                b'i' => *out += &self.identifiers[self.rng.usize(..self.identifiers.len())],
                b'I' => (0..2).for_each(|_| self.capitalised(out, Self::word)),
                b's' => self.capitalised(out, Self::sentence),
                b'p' => self.expand("src/%w/%i.py", out),
                b'n' => *out += &(self.rng.u32(..40_000) >> self.rng.u32(..12)).to_string(),
                _ => *out += &format!("{:012x}", self.rng.u64(..) >> 16),
            }
            *out += &part[1..];
        }
    }

    fn capitalised(&mut self, out: &mut String, write: fn(&mut Self, &mut String)) {
        let start = out.len();
        write(self, out);
        out[start..=start].make_ascii_uppercase();
    }

    fn sentence(&mut self, out: &mut String) {
        for _ in 0..self.rng.usize(2..7) {
            self.word(out);
            out.extend([" ", self.glue[self.rng.usize(..self.glue.len())], " "]);
        }
        self.expand("%w.", out);
    }

    /// Draws from half a million words, by Zipf's law beyond the common ones.
    fn word(&mut self, out: &mut String) {
        if self.rng.u8(..4) > 0 {
            let most = self.rng.usize(1..=self.common.len());
            *out += self.common[self.rng.usize(..most)];
            return;
        }
        let magnitude = 1 << self.rng.u32(5..19);
        let mut rank = self.rng.usize(magnitude..magnitude * 2);
        while rank > 0 {
            *out += self.syllables[rank % self.syllables.len()];
            rank /= self.syllables.len();
        }
    }
}
