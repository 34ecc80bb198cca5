//! Decides what fits in the budget, and puts it in reading order.

use std::collections::{BTreeMap, BTreeSet};

use super::item::{Fitted, Item, Priority, Section};
use super::said::{Chosen, Words};
use crate::budget::{self, Packer};
use crate::redact::Redacted;

/// The user's words come first if they take no more than this many percent.
const WORDS_FIRST: usize = 80;
/// Else this many percent go to the work and its evidence before the words get the rest.
const RESERVED: usize = 38;
const SHORTEST_ITEM: usize = 12;

#[derive(Debug, Default)]
pub struct Packed<'a> {
    pub words: Chosen,
    /// By section and position in the list of items: each kept item, and its text.
    pub kept: BTreeMap<(Section, usize), (&'a Item, Redacted)>,
    pub shortened: BTreeSet<u64>,
    pub left_out: Vec<&'a Item>,
}

impl Packed<'_> {
    pub fn render_items(&self) -> Redacted {
        let mut text = Redacted::default();
        let mut current = None;
        for ((section, _), (_, rendered)) in &self.kept {
            if current.replace(section) != Some(section) {
                text.push(section.heading());
            }
            text.push(rendered);
        }
        text
    }
}

/// Packs `room` of the `budget`. Gives `None` if the objective and the latest request do not fit.
pub fn pack<'a>(
    words: &Words,
    items: &'a [Item],
    budget: usize,
    room: usize,
) -> Option<Packed<'a>> {
    let mut packed = Packed::default();
    let mut waiting = in_order_of_need(items);
    let mut left = room;
    if words.cost() > room * WORDS_FIRST / 100 {
        let reserve = room * RESERVED / 100;
        let mut packer = Packer::new(reserve);
        waiting.retain(|index| {
            items[*index].priority > Priority::Core
                || !take(&mut packed, items, *index, budget, &mut packer)
        });
        left -= reserve - packer.left();
    }
    packed.words = words.choose(left)?;
    let mut packer = Packer::new(left.checked_sub(packed.words.cost)?);
    // The agent's recent words may rest on an instruction whose correction is now missing.
    let last_priority = if packed.words.left_out.is_empty() {
        Priority::Filler
    } else {
        Priority::Extra
    };
    waiting.retain(|index| {
        items[*index].priority > last_priority
            || !take(&mut packed, items, *index, budget, &mut packer)
    });
    packed.left_out = waiting.into_iter().map(|index| &items[index]).collect();
    Some(packed)
}

/// Orders items by priority. Within one, the sections take turns, so that a long list starves no other.
fn in_order_of_need(items: &[Item]) -> Vec<usize> {
    let mut turns: BTreeMap<(Priority, Section), usize> = BTreeMap::new();
    let mut order: Vec<_> = (items.iter().enumerate())
        .map(|(index, item)| {
            let turn = turns.entry((item.priority, item.section)).or_default();
            *turn += usize::from(item.priority != Priority::Filler);
            (item.priority, *turn, item.section, index)
        })
        .collect();
    order.sort_unstable();
    order.into_iter().map(|(.., index)| index).collect()
}

fn take<'a>(
    packed: &mut Packed<'a>,
    items: &'a [Item],
    index: usize,
    budget: usize,
    packer: &mut Packer,
) -> bool {
    if packer.left() < SHORTEST_ITEM {
        return false;
    }
    let item = &items[index];
    let is_first = packed
        .kept
        .range((item.section, 0)..=(item.section, usize::MAX))
        .next()
        .is_none();
    let heading = if is_first {
        budget::count(item.section.heading())
    } else {
        0
    };
    // Half of what is left stays for the items behind it, unless that is too little to be of use.
    let room = packer.left().saturating_sub(heading);
    let rendered = item.render(budget, (room / 2).max(room.min(120)));
    let Some(Fitted {
        text, is_shortened, ..
    }) = rendered.filter(|fitted| packer.spend(heading + fitted.cost))
    else {
        return false;
    };
    packed
        .shortened
        .extend(item.number.filter(|_| is_shortened));
    packed.kept.insert((item.section, index), (item, text));
    true
}
