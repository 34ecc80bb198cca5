//! What happens in the generated sessions.

use anyhow::Result;

use super::text::Text;
use super::transcript::{Step, Transcript};

const GOAL: &str = "Move the checkout totals from floats to integer cents.";
const RULE: &str = "Never change the public signature of quote_total.";
const CORRECTION: &str = "No, round half to even, and only once per invoice.";
const ABANDONED: &str = "I tried caching the rates in Redis, but that did not work because they go stale, so I am dropping that approach.";
const FAILING_TEST: &str = "tests/test_refund.py::test_partial_refund_keeps_cents";
const OPEN_TASK: &str = "Backfill the legacy invoices";
const EARLY_EDIT: &str = "src/money.py";
const LATE_EDIT: &str = "src/refund.py";
const MID_TURN: &str = "Also keep the CSV export working for the auditors.";
const FINDING: &str = "The only float left is in the zeppelin freight surcharge.";
pub const LAST_REQUEST: &str = "Now make the partial refund test pass.";
/// Changed in the working tree, and named in no transcript.
pub const ONLY_IN_GIT: &str = "src/changed_by_hand.py";
/// Occurs once in each large session, in a command's output, and nowhere else.
pub const NEEDLE: &str = "quetzalcoatlus";

const REWOUND: &str = "Rewrite the whole service in COBOL.";
const REASONING: &str = "Privately, I doubt the marmalade hypothesis.";

/// What a handoff of a large session must hold.
pub const MUST_SURVIVE: &[&str] = &[
    GOAL,
    RULE,
    CORRECTION,
    "caching the rates in Redis",
    FAILING_TEST,
    OPEN_TASK,
    EARLY_EDIT,
    LATE_EDIT,
    LAST_REQUEST,
    MID_TURN,
    FINDING,
    ONLY_IN_GIT,
];
/// The files that sessions edit, besides generated names.
pub const TRACKED: &[&str] = &[EARLY_EDIT, LATE_EDIT, ONLY_IN_GIT];

/// What it must not hold.
pub fn must_not_survive() -> [String; 3] {
    [secret(), REWOUND.to_owned(), REASONING.to_owned()]
}

/// Makes up a GitHub token, with the checksum that scanners ask for.
pub fn secret() -> String {
    let mut rng = fastrand::Rng::with_seed(0);
    let body: String = (0..30).map(|_| rng.alphanumeric()).collect();
    let mut crc = flate2::Crc::new();
    crc.update(body.as_bytes());
    let digits: Vec<char> = ('0'..='9').chain('A'..='Z').chain('a'..='z').collect();
    let digit = |place| digits[(crc.sum() / 62_u32.pow(place) % 62) as usize];
    format!("ghp_{body}{}", (0..6).rev().map(digit).collect::<String>())
}

pub struct Story<'a> {
    pub out: &'a mut dyn Transcript,
    pub text: Text,
    /// The files of the repository.
    pub files: &'a [String],
    /// The bytes of text written that a complete history has to keep.
    pub text_bytes: u64,
}

impl Story<'_> {
    /// Writes ordinary turns until the transcript has `bytes`.
    pub fn work_until(&mut self, bytes: u64) -> Result<()> {
        loop {
            let request = self.text.fill("Look at %i in %p. %s");
            self.step(Step::Ask(&request))?;
            for _ in 0..self.text.rng.usize(4..36) {
                self.use_a_tool()?;
                if self.out.file().bytes >= bytes {
                    break;
                }
            }
            let reply = self.text.fill("%s %s `%i` is in %p. %s %s");
            self.step(Step::Finish(&reply))?;
            if self.out.file().bytes >= bytes {
                return Ok(());
            }
            if self.text.rng.u8(..40) == 0 {
                let summary = self.text.fill(&"%s ".repeat(60));
                self.step(Step::Compact(&summary))?;
            }
        }
    }

    /// Writes a session of `bytes`, with what a handoff must and must not carry spread through it.
    pub fn eventful(&mut self, bytes: u64) -> Result<()> {
        let secret = secret();
        let with_secret = format!("Use my token {secret} to fetch the fixtures.");
        let remote = format!("origin\thttps://ci:{secret}@git.example.com/shop.git (fetch)\n");
        let needle = format!("WARN ledger: the {NEEDLE} account is out of balance\n");
        let failure =
            format!("FAILED {FAILING_TEST} - assert 1049 == 1050\n1 failed, 211 passed in 3.20s\n");
        let edit = |path| Step::Edit {
            path,
            old: "amount = float(raw)",
            new: "amount = to_cents(raw)",
        };
        let shell = |command, exit_code, output| Step::Shell {
            command,
            exit_code,
            output,
        };
        let done = || Step::Finish("Done.");
        let scenes = [
            (1, vec![Step::Ask(GOAL), edit(EARLY_EDIT), done()]),
            (20, vec![Step::Ask(RULE), Step::Finish("Understood.")]),
            (
                30,
                vec![
                    Step::Ask("Speed up the rate lookup."),
                    Step::Say(ABANDONED),
                    shell("tail ledger.log", 0, &needle),
                    done(),
                ],
            ),
            (
                45,
                vec![
                    Step::Ask("Find the remaining floats."),
                    Step::Delegate {
                        task: "List every float in the pricing code.",
                        finding: FINDING,
                    },
                    done(),
                ],
            ),
            (
                60,
                vec![
                    Step::Ask(CORRECTION),
                    Step::Say("Changing the rounding."),
                    Step::Interject(MID_TURN),
                    done(),
                ],
            ),
            (
                100,
                vec![Step::Ask("Plan the rest."), Step::Task(OPEN_TASK), done()],
            ),
        ];
        for (percent, steps) in scenes {
            steps.into_iter().try_for_each(|step| self.step(step))?;
            self.work_until(bytes * percent / 100)?;
        }
        // What must not survive comes last, where a handoff is most likely to quote it.
        let ending = [
            Step::Ask(&with_secret),
            shell("git remote -v", 0, &remote),
            done(),
            Step::Ask(REWOUND),
            done(),
            Step::Rewind,
            Step::Ask(LAST_REQUEST),
            Step::Think(REASONING),
            edit(LATE_EDIT),
            shell("pytest -q", 1, &failure),
            Step::RateLimit,
        ];
        ending.into_iter().try_for_each(|step| self.step(step))
    }

    fn use_a_tool(&mut self) -> Result<()> {
        if self.text.rng.u8(..4) == 0 {
            let (thought, remark) = (
                self.text.fill("%s %s %s"),
                self.text.fill("%s Checking `%i`."),
            );
            self.step(Step::Think(&thought))?;
            self.step(Step::Say(&remark))?;
        }
        let size = self.text.rng.usize(8_000..32_000) >> self.text.rng.u32(..4);
        let path = &self.files[self.text.rng.usize(..self.files.len())];
        let (command, output) = match self.text.rng.u8(..20) {
            0..5 => {
                let content = &self.text.code(size);
                return self.step(Step::Read { path, content });
            }
            5..7 => {
                let (old, new) = (&self.text.code(200), &self.text.code(500));
                return self.step(Step::Edit { path, old, new });
            }
            7 => (
                "pytest -q -s".to_owned(),
                self.text.log(size) + "212 passed in 3.10s\n",
            ),
            8..12 => (format!("git show HEAD:{path}"), self.text.code(size)),
            12..16 => (self.text.fill("grep -rn %w src"), self.text.matches(size)),
            _ => (self.text.fill("docker logs %w"), self.text.log(size)),
        };
        self.step(Step::Shell {
            command: &command,
            exit_code: 0,
            output: &output,
        })
    }

    fn step(&mut self, step: Step) -> Result<()> {
        self.text_bytes += step.text_bytes();
        self.out.write(step)
    }
}
