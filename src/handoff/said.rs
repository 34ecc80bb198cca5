//! The user's words: all of them if they fit, and else those that bind the next agent most.
//!
//! Pasted bulk is shortened first, then long prose. Only then are messages left out, chatter
//! first, and never so that an instruction stays while its correction goes.

use std::collections::{BTreeSet, HashMap};

use super::cues::{self, Weight};
use super::digest::{Occasion, Said};
use super::item::{Fitted, cited, code, fit};
use super::sections::from_both_ends;
use crate::agents::envelope;
use crate::budget::{self, Packer};
use crate::event::{Channel, steers_compaction};
use crate::history::view;
use crate::redact::{Redacted, Redactor};
use crate::safe;

/// The fewest tokens to which a message is shortened before others are left out.
const PASTED_FLOOR: usize = 70;
const PROSE_FLOOR: usize = 200;
/// A word ties two messages together if no more messages than this use it.
const RARE: usize = 4;
/// A message that amends another is short.
const AMENDMENT_TOKENS: usize = 80;

struct Message {
    number: u64,
    label: Redacted,
    text: Redacted,
    /// What it responds to, as a line of its own.
    context: Redacted,
    cost: usize,
    /// The objective and the latest request are always there.
    is_anchor: bool,
    is_pasted: bool,
}

impl Message {
    fn render(&self, text: &Redacted) -> Redacted {
        if !text.contains(['\n', '\u{85}', '\u{2028}', '\u{2029}']) {
            return safe!("- {}: {}\n{}", self.label, text, self.context);
        }
        safe!("- {}:\n{}{}", self.label, view::fenced(text), self.context)
    }

    fn whole(&self) -> Redacted {
        envelope::defuse(&self.render(&self.text))
    }

    fn within(&self, room: usize) -> Option<Fitted> {
        if self.cost <= room {
            return Some(Fitted {
                text: self.whole(),
                cost: self.cost,
                is_shortened: false,
            });
        }
        fit(&self.text, room, room, shorten, |text| self.render(text))
    }
}

/// The messages that were chosen, in order.
#[derive(Debug, Default)]
pub struct Chosen {
    pub text: Redacted,
    pub cost: usize,
    /// Each kept message's number and text.
    pub kept: Vec<(u64, Redacted)>,
    pub shortened: Vec<u64>,
    pub left_out: Vec<u64>,
}

pub struct Words(Vec<Message>);

impl Words {
    /// Takes the messages that are new to the next agent.
    pub fn new(said: &[Said], redactor: &Redactor) -> Self {
        let [first, latest] = [objective(said), latest_request(said)].map(|said| Some(said?.at));
        let messages = said.iter().filter(|said| said.at.is_new).map(|said| {
            let (is_objective, is_latest) = (Some(said.at) == first, Some(said.at) == latest);
            let role = match (is_objective, is_latest) {
                (true, true) => ", the objective and the latest request",
                (true, false) => ", the objective",
                (false, true) => ", the latest request",
                (false, false) => "",
            };
            let (how, context) = circumstances(said, redactor);
            let text = redactor.text(&said.content);
            let text = text.part(text.trim());
            let mut message = Message {
                number: said.at.number,
                label: safe!("#{}{}{}", said.at.number, role, how),
                context: context
                    .map(|context| safe!("  (This {})\n", context))
                    .unwrap_or_default(),
                cost: 0,
                is_anchor: is_objective || is_latest,
                is_pasted: 2 * cues::prose_lines(&text).map(str::len).sum::<usize>() < text.len()
                    || text.lines().nth(60).is_some(),
                text,
            };
            message.cost = budget::count(&message.whole());
            message
        });
        Self(messages.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns what all the messages take, whole.
    pub fn cost(&self) -> usize {
        self.0.iter().map(|message| message.cost).sum()
    }

    /// Chooses what fits in `room`. Gives `None` if even the objective and the latest request do not.
    pub fn choose(&self, room: usize) -> Option<Chosen> {
        let allowances = match self.ceilings(room) {
            Some(ceilings) => self
                .0
                .iter()
                .map(|message| allowance(message, ceilings))
                .collect(),
            None => self.ration(room),
        };
        let mut chosen = Chosen::default();
        for (message, allowance) in self.0.iter().zip(allowances) {
            match message.within(allowance) {
                Some(Fitted {
                    text,
                    cost,
                    is_shortened,
                }) => {
                    chosen.cost += cost;
                    chosen.text.push(&text);
                    let kept = if is_shortened {
                        shorten(&message.text, allowance)
                    } else {
                        message.text.clone()
                    };
                    chosen.kept.push((message.number, kept));
                    chosen
                        .shortened
                        .extend(is_shortened.then_some(message.number));
                }
                None if message.is_anchor => return None,
                None => chosen.left_out.push(message.number),
            }
        }
        Some(chosen)
    }

    /// Finds the highest ceilings, for pasted and for typed messages, under which every message fits.
    fn ceilings(&self, room: usize) -> Option<(usize, usize)> {
        let fits = |ceilings| {
            self.0
                .iter()
                .map(|message| allowance(message, ceilings))
                .sum::<usize>()
                <= room
        };
        let highest = |floor: usize, ceilings: &dyn Fn(usize) -> (usize, usize)| {
            let (mut low, mut high) = (floor, room.max(floor));
            while low < high {
                let middle = high - (high - low) / 2;
                (low, high) = if fits(ceilings(middle)) {
                    (middle, high)
                } else {
                    (low, middle - 1)
                };
            }
            Some(ceilings(low)).filter(|found| fits(*found))
        };
        highest(PASTED_FLOOR, &|pasted| (pasted, usize::MAX))
            .or_else(|| highest(PROSE_FLOOR, &|prose| (PASTED_FLOOR, prose)))
    }

    /// Shares out too little room. A message that gets none is left out.
    fn ration(&self, room: usize) -> Vec<usize> {
        let messages = &self.0;
        let mut allowances = vec![0; messages.len()];
        let mut packer = Packer::new(room);
        let share = if messages.iter().all(|message| message.is_anchor) {
            room / messages.len().max(1)
        } else {
            room / 4
        };
        for (index, message) in messages
            .iter()
            .enumerate()
            .filter(|(_, message)| message.is_anchor)
        {
            allowances[index] = message.cost.min(share.max(PASTED_FLOOR.min(room / 2)));
            packer.spend(allowances[index]);
        }
        let weights: Vec<Weight> = messages
            .iter()
            .map(|message| cues::weigh(&message.text))
            .collect();
        let amendments = self.amendments(&weights);
        let mut take = |index: usize, allowances: &mut [usize]| {
            let group: Vec<usize> = amendments[index]
                .iter()
                .copied()
                .chain([index])
                .filter(|index| allowances[*index] == 0)
                .collect();
            let least = |index: usize| {
                messages[index].cost.min(if messages[index].is_pasted {
                    PASTED_FLOOR
                } else {
                    PROSE_FLOOR
                })
            };
            let fits = packer.spend(group.iter().map(|index| least(*index)).sum());
            group
                .into_iter()
                .filter(|_| fits)
                .for_each(|index| allowances[index] = least(index));
            fits
        };
        if let Some(objective) = messages.iter().position(|message| message.is_anchor) {
            take(objective, &mut allowances);
        }
        // Nothing from before a correction that is left out may stay, since it may be what was corrected.
        let mut horizon = 0;
        for weight in [
            Weight::Correction,
            Weight::Rule,
            Weight::Request,
            Weight::Chatter,
        ] {
            let mut order: Vec<usize> = (horizon..messages.len())
                .rev()
                .filter(|index| weights[*index] == weight)
                .collect();
            if weight == Weight::Rule {
                // Standing rules are given early as often as late, and short ones are worth most for their room.
                order.sort_by_key(|index| messages[*index].cost / 40);
                order = from_both_ends(order);
            }
            for index in order {
                if !take(index, &mut allowances) && weight == Weight::Correction {
                    horizon = index;
                    break;
                }
            }
        }
        allowances
    }

    /// For each message, the later short ones that take up one of its rare words, and so may amend it.
    fn amendments(&self, weights: &[Weight]) -> Vec<BTreeSet<usize>> {
        let mut users: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, message) in self.0.iter().enumerate() {
            let words = cues::prose_lines(&message.text)
                .take(20)
                .flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
            for word in words.filter(|word| word.len() >= 3 || is_number(word)) {
                let indexes = users.entry(stem(word)).or_default();
                if indexes.last() != Some(&index) {
                    indexes.push(index);
                }
            }
        }
        let mut amendments = vec![BTreeSet::new(); self.0.len()];
        for indexes in users.values().filter(|indexes| indexes.len() <= RARE) {
            for (position, earlier) in indexes.iter().enumerate() {
                let later = indexes[position + 1..].iter().copied();
                amendments[*earlier].extend(later.filter(|later| {
                    self.0[*later].cost <= AMENDMENT_TOKENS && weights[*later] > Weight::Chatter
                }));
            }
        }
        for later in &mut amendments {
            let mut ranked: Vec<usize> = later.iter().copied().collect();
            ranked.sort_by_key(|index| std::cmp::Reverse((weights[*index], *index)));
            *later = ranked.into_iter().take(2).collect();
        }
        amendments
    }
}

fn allowance(message: &Message, (pasted, prose): (usize, usize)) -> usize {
    let ceiling = if message.is_pasted { pasted } else { prose };
    message
        .cost
        .min(ceiling.saturating_mul(if message.is_anchor { 4 } else { 1 }))
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// Folds a word's forms together. All numbers are one word, since an amendment gives another.
fn stem(word: &str) -> String {
    if is_number(word) {
        "0".into()
    } else {
        word.trim_end_matches(['s', 'e'])
            .to_lowercase()
            .chars()
            .take(5)
            .collect()
    }
}

/// Returns the first message that is more than a greeting.
pub fn objective(said: &[Said]) -> Option<&Said> {
    let has_substance = |said: &&Said| cues::weigh(&said.content) > Weight::Chatter;
    said.iter().find(has_substance).or(said.first())
}

/// Returns the last message that asks for something. Thanks, or an answer to a form, do not, and
/// "continue" after a turn was cut off only repeats the request before it.
pub fn latest_request(said: &[Said]) -> Option<&Said> {
    said.iter()
        .rfind(|said| match (&said.channel, &said.occasion) {
            (Channel::Answer { .. }, _) => false,
            _ if steers_compaction(&said.content) => false,
            (_, Some(Occasion::Stop)) => cues::weigh(&said.content) > Weight::Chatter,
            (_, Some(Occasion::Question(_))) => true,
            _ => !cues::is_thanks(&said.content),
        })
}

/// Says how a message was given, in words for its label, or what it responds to.
fn circumstances(said: &Said, redactor: &Redactor) -> (&'static str, Option<Redacted>) {
    let context = match (&said.channel, &said.occasion) {
        (Channel::MidTurn, _) => return (", while the agent worked", None),
        (Channel::Answer { question }, _) => safe!("answers {}", cited(&redactor.text(question))),
        (Channel::Refusal, Some(Occasion::Refusal(call))) => {
            safe!("refuses {}", code(&redactor.text(call)))
        }
        (Channel::Refusal, _) => return (", refusing a step", None),
        (Channel::Prompt, Some(Occasion::Refusal(call))) => {
            safe!("follows the refusal of {}", code(&redactor.text(call)))
        }
        (Channel::Prompt, Some(Occasion::Question(reply))) => {
            safe!("answers {}", cited(&ending_of(&redactor.text(reply))))
        }
        (Channel::Prompt, _) => return ("", None),
    };
    ("", Some(context))
}

/// Returns the last sentences of a reply, with its question and the choices.
fn ending_of(reply: &Redacted) -> Redacted {
    const LENGTH: usize = 300;
    let asked = cues::closing_question(reply).unwrap_or_default();
    let line_end = reply[asked..]
        .find('\n')
        .map_or(reply.len(), |end| asked + end);
    // A long list of choices does not push the question out.
    let earliest =
        (reply.len().saturating_sub(LENGTH)).min(asked.max(line_end.saturating_sub(LENGTH)));
    let earliest = reply.ceil_char_boundary(earliest);
    let starts = cues::sentences(&reply[..line_end]).map(|sentence| sentence.start);
    let start = starts
        .chain([asked])
        .filter(|start| *start >= earliest)
        .min();
    reply.slice(start.unwrap_or(earliest)..reply.len())
}

/// Shortens a message, and saves the rules that stood in the part that goes.
fn shorten(text: &Redacted, tokens: usize) -> Redacted {
    const SAVED: &str = "\n[From the part that was left out:]\n";
    let plain = budget::shorten(text, tokens);
    if plain == *text {
        return plain;
    }
    let ends = budget::shorten(text, tokens / 2);
    let mut packer = Packer::new((tokens / 2).saturating_sub(budget::count(SAVED) + 1));
    let sentences =
        cues::prose_lines(text).flat_map(|line| cues::sentences(line).map(|range| &line[range]));
    let mut rules: Vec<&str> = Vec::new();
    for sentence in sentences.filter(|sentence| sentence.len() < 300).take(5000) {
        if cues::weigh(sentence) >= Weight::Rule
            && !ends.contains(sentence)
            && !rules.contains(&sentence)
            && packer.spend(budget::count(sentence) + 1)
        {
            rules.push(sentence);
        }
    }
    if rules.is_empty() {
        return plain;
    }
    let start_and_end = budget::shorten(text, tokens / 2 + packer.left());
    rules.retain(|rule| !start_and_end.contains(rule));
    safe!(
        "{}{}{}",
        start_and_end,
        SAVED,
        Redacted::join(rules.into_iter().map(|rule| text.part(rule)), "\n")
    )
}
