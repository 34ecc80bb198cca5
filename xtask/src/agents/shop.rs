//! A tiny repository, and a session in it that stops with a test still failing.

use anyhow::Result;

use super::agent::Agent;
use super::lab::{Lab, write};
use super::model::Step;

pub const CONSTRAINT: &str = "Keep every price in whole cents, and add no dependency.";
pub const CORRECTION: &str = "No, round the total down, never the discount.";
/// Nobody says this: it is only in the test runner's output.
pub const FAILING_TEST: &str = "a code takes a tenth off";
pub const LAST_REPLY: &str =
    "One test still fails. The rates may be in @rates.txt or in $rates instead.";
/// Only an agent that takes the last reply's `@` or `$` for a mention would send this.
pub const UNMENTIONED: &str = "staff pay forty percent less";

const CART: &str =
    "export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n";

/// Looks like a GitHub token.
pub fn secret() -> String {
    let mut random = fastrand::Rng::with_seed(7);
    let body: String = std::iter::repeat_with(|| random.alphanumeric())
        .take(36)
        .collect();
    format!("{}_{body}", "ghp")
}

pub fn create(lab: &Lab) -> Result<()> {
    let tests = format!(
        r#"import assert from "node:assert";
import test from "node:test";
import {{ total }} from "./cart.mjs";

test("prices add up", () => assert.equal(total([500, 250]), 750));
test("{FAILING_TEST}", () => assert.equal(total([999], "TEN"), 899));
"#
    );
    for (name, text) in [
        ("cart.mjs", CART),
        ("cart.test.mjs", &tests),
        ("rates.txt", UNMENTIONED),
    ] {
        write(&lab.repository.join(name), text)?;
    }
    let skill = format!("---\nname: rates\ndescription: Lists the rates.\n---\n{UNMENTIONED}\n");
    write(&lab.home.join(".agents/skills/rates/SKILL.md"), &skill)?;
    lab.run("git", &["init", "-q", "-b", "main"])?;
    lab.run("git", &["add", "."])?;
    lab.run("git", &["commit", "-qm", "Add the cart"]).map(drop)
}

/// Leaves the lab as it is after the session, held in `agent`.
pub fn record(lab: &Lab, agent: Agent) -> Result<()> {
    lab.replay(&format!("shop-{agent}"), || {
        let request = format!(
            "Add discount codes to the cart. {CONSTRAINT} CI pushes with {}",
            secret()
        );
        let first = vec![
            Step::Shell("echo 'export const codes = { TEN: 10 };' >> cart.mjs".into()),
            Step::Say("I added the codes, and will round each discount.".into()),
        ];
        lab.ask(agent, &request, first)?;
        let second = vec![
            Step::Shell("node --test".into()),
            Step::Say(LAST_REPLY.into()),
        ];
        let requests = lab.ask_again(agent, CORRECTION, second)?;
        // Otherwise a later check could pass for want of anything to leak.
        requests[requests.len() - 1].has(&[CONSTRAINT, FAILING_TEST, &secret()])
    })
}
