//! The words that signal what a sentence does. `|` parts the phrases, `/` the choices for one
//! place in a phrase, `_` joins words into one choice, and `*` ends a stem.
//!
//! Weak signals count only in pairs, such as an attempt with a setback. That is what carries the
//! table to wording that it does not list.

pub type Signals = u32;

pub const GIVING_UP: Signals = 1;
pub const ATTEMPT: Signals = 1 << 1;
pub const SETBACK: Signals = 1 << 2;
pub const CONTRAST: Signals = 1 << 3;
pub const DECIDING: Signals = 1 << 4;
pub const CHOICE: Signals = 1 << 5;
pub const REASON: Signals = 1 << 6;
pub const ALTERNATIVE: Signals = 1 << 7;
pub const ASSUMING: Signals = 1 << 8;
pub const UNCONFIRMED: Signals = 1 << 9;
pub const HEDGE: Signals = 1 << 10;
pub const SELF: Signals = 1 << 11;
pub const RULE: Signals = 1 << 12;
pub const CORRECTION: Signals = 1 << 13;
/// The small steps of any task, which nobody needs to know the reasons for.
pub const ROUTINE: Signals = 1 << 14;
pub const DESIGN: Signals = 1 << 15;
pub const PRAISE: Signals = 1 << 16;
pub const MEANS: Signals = 1 << 17;
pub const INTENT: Signals = 1 << 18;
pub const BELIEF: Signals = 1 << 19;
pub const PERSISTING: Signals = 1 << 20;
/// The sentence opens with an action, as in "Pinning numpy …".
pub const ACTION: Signals = 1 << 21;

pub const AGENT: &[(Signals, &str)] = &[
    (
        GIVING_UP,
        "abandon*|revert*|rolled back|rolling back|roll back|roll it back|rolled it back|rolled that back|\
         backed out|backing out|back out of|back it out|backed it out|backed that out|backing that out|\
         back that out|undid|undoing|undo that|undo it|undo my|undo the|scrap|scrapp*|ditch*|dead end|dead-end|\
         gave up|give up on|giving up|ruled out|rule out|rules out|ruling out|shelv*|non-starter|nonstarter|\
         not viable|isn't viable|wasn't viable|not feasible|infeasible|unworkable|red herring|blind alley|\
         wrong track|wrong approach|wrong path|didn't pan out|did not pan out|didn't work|did not work|\
         won't work|will not work|can't work|cannot work|wouldn't work|didn't help|did not help|doesn't help|\
         does not help|no luck|made no difference|makes no difference|made it worse|made things worse|\
         backfire*|went nowhere|got nowhere|led nowhere|dropping that|dropped that|drop that|dropping the idea|\
         dropped the idea|dropping this|threw it away|threw that|throwing that|throw that|throwing it|ripped out|\
         ripping out|ripped it|took it out|took it back|took that back|taking it back|taking that back|\
         going back to|went back to|moving away from|moved away from|walked back|walking back|\
         different approach|another approach|different tack|change course|changing course|not pursu*|\
         stop pursu*|no longer pursu*|not worth|isn't worth|wasn't worth|a bust|fell through|a mistake|\
         setting that aside|set that aside|set it aside|off the table|no-go|start over|starting over|\
         didn't/did_not/doesn't/does_not/failed_to fix/solve/resolve/cure/help/improve/do_anything/change_anything|\
         had/has/made no/little effect/difference/impact|wasn't/isn't/not enough_to|ineffective|so much for|\
         never mind|scratch that|need/try/find another/a_different way/angle|so i/we can't/cannot use|proved too|looked/seemed promising but|to no avail|in vain|\
         isn't/not going to work|i'm/i/i've discard*/stash*/reject*|stashing this|\
         restoring/restored/back_to the original/previous|hid/hides/masked/masks the problem/bug/symptom*",
    ),
    (
        ATTEMPT,
        "tried|attempt*|experiment*|prototyp*|spike*|trial*|at first|initially|originally|my first|first idea|\
         first pass|first version|first cut|earlier idea|considered|explored|looked into|started with|\
         started out|began with|had hoped|seemed|looked promising|sounded|gave it a|had a go|played with|\
         toyed with|approach|idea|route|strategy|workaround|theory|hypothesis|solution|hack|trick",
    ),
    (
        SETBACK,
        "fail*|broke|breaks|crash*|deadlock*|hung|hangs|slower|worse|regress*|too slow|too much|too many|\
         too large|too big|too complex|too fragile|too brittle|too expensive|flaky|timed out|times out|leak*|\
         corrupt*|incompatib*|unsupported|no good|no better|no faster|no effect|no gain|no improvement|useless|\
         turned out|turns out|couldn't|could not|can't|cannot|doesn't|does not|didn't|did not|wasn't|was not|\
         blew|ran out|ran into|hit a|fell apart|falls apart|falls over|fell over|wrong|loses|lost|runs out|overflow*|proved|none of|neither",
    ),
    (
        CONTRAST,
        "but|however|though|unfortunately|sadly|alas|yet|only to",
    ),
    (
        DECIDING,
        "decided|deciding|i/i'll/we decide|decision:|decision is/was|my/the/design decision:/choice:|chose|chosen|choosing|i'll choose|opted|opting|opt for|settled on|settling on|settle on|\
         i'm/we're/am/are going with|went for|went with|go with|sticking with|stick with|stuck with|staying with|stay with|landed on|\
         picked|i'll pick|in favour of|in favor of|trade-off|tradeoff|deliberately|intentionally|on purpose|\
         by design|the better fit|the best fit|better choice|best choice|right choice|right call|best option|\
         better option|simplest option|safest option|the way to go|the plan is|my plan|the approach is|\
         makes the most sense|makes more sense|i prefer|i recommend|from now on|standardi*|wins here|it is, then|\
         it is.|i'd rather|i would rather|get away with|no need for|out of scope|overkill|belongs in/on/with|\
         fits best|for simplicity|i/we won't|i'm/we're not going to|better to|elected to|ended up|\
         favoured|favored|my recommendation|worth it|on balance|the right/correct/proper fix/way/approach",
    ),
    (
        CHOICE,
        "use|used|using|keep|kept|keeping|store|stored|storing|switch*|put|putting|made|make|move*|moving|\
         leave|left|leaving|implement*|model*|represent*|split*|merg*|adopt*|prefer*|rely|relying|wrap*|\
         inlin*|cach*|handl*|replac*|build|built|write|wrote|add|added|avoid*|skip*|defer*|lives|goes in",
    ),
    (
        REASON,
        "because|since|given the|, as|, so|which makes|to guarantee|to get a|so that|so we|so it|so the|that way|this way|to avoid|to keep|to stay|to prevent|\
         to preserve|to ensure|to allow|to reduce|to save|in order to|as it|as that|given that|which avoids|\
         which keeps|which means|which lets|for simplicity|for safety|for speed|for consistency|for compatibility",
    ),
    (
        ALTERNATIVE,
        "instead|rather than|as opposed to|in place of|in preference to",
    ),
    (
        ASSUMING,
        "assum*|presum*|suppose|supposing|i take it|i'm taking|i am taking|i'll take it|taking it|taking that to|\
         take that to|i took|i'm treating|i am treating|i'll treat|i treated|i'm guessing|i am guessing|i guess|\
         my guess|best guess|my understanding|as i understand|my reading|i read that as|i read this as|\
         i'm reading it/this/that/your|i interpret*|i'm interpreting|i infer*|i gather|on the premise|on the basis that|\
         on the understanding|working theory|working hypothesis|for granted|unless you|unless told|\
         unless i hear|correct me if|if that's wrong|if that is wrong|if i'm wrong|as far as i can tell|\
         as far as i know|proceeding as|proceed as|going on the|banking on|counting on|relying on the fact|\
         to mean|i read your|if i understand/understood|provided/providing that|as/so long as|\
         only works/holds if|this relies/depends on|i'm betting/trusting|judging by/from|from what i can|\
         inferred from|safe to say|untested against/on/with|i couldn't/didn't/did_not confirm/verify",
    ),
    (
        UNCONFIRMED,
        "unverified|unconfirmed|untested|not verified|not confirmed|haven't verified|have not verified|\
         haven't confirmed|have not confirmed|haven't checked|have not checked|haven't tested|didn't verify|\
         couldn't verify|can't verify|cannot verify|couldn't confirm|can't confirm|without checking|\
         without confirming|didn't specify|doesn't specify|not specified|unspecified|didn't say|doesn't say|\
         no way to know|no way to check|not sure|unclear|ambiguous",
    ),
    (
        HEDGE,
        "probably|likely|believe|expect|i think|seems|appears|apparently|for now|by default|should be",
    ),
    (
        BELIEF,
        "probably|it's/is/most/seems likely|i believe/expect/suspect/imagine/reckon",
    ),
    (
        PERSISTING,
        "same error/failure/crash/result/problem|even with/after|still fail*/hang*/crash*/break*/runs_out/times_out",
    ),
    (
        ROUTINE,
        "let me|look|looking|read|reading|check|checking|run|running|rerun|ran|grep|search*|inspect*|verify|\
         see|open|print|try|confirm|investigat*|wait|branch|directory|typo|keep going",
    ),
    (
        DESIGN,
        "treat|will be returned/stored/kept|store|storing|model|represent|defer*|postpon*|pin|pinning|version the|hard-cod*|hardcod*|vendor|\
         default to|expose|normali*|adopt*|switching to|switch to|migrate to|keep|keeping|kept|leave|leaving|skip|skipping",
    ),
    (
        PRAISE,
        "simplest|simpler|cleanest|cleaner|safest|safer|best|better|easiest|cheapest|the right|conservative|\
         pragmatic|least invasive|less risky|more robust",
    ),
    (
        MEANS,
        "approach|route|option|fix|way|design|solution|path|choice|bet|place|tool",
    ),
    (INTENT, "i'll|we'll|i/we will|let's|i'm|we're|we should"),
    (SELF, "i|i'll|i'm|i've|i'd|we|we'll|we're|we've|let's|my"),
];

pub const USER: &[(Signals, &str)] = &[
    (
        RULE,
        "never|always|must|mustn't|don't|dont|do not|does not need|should|shouldn't|cannot|can't|only|avoid|\
         keep|make sure|ensure|remember|important|rule|constraint|requir*|forbid*|not allowed|off limits|\
         off-limits|hands off|leave|stay|stays|stick to|preserve|without|at most|at least|no more than|limit|\
         no new|has to|have to|needs to|need to|prefer*|from now on|going forward|under no|whatever you do|\
         be careful|untouched|unchanged|as is|as-is|frozen|compatib*|every time|each time|whenever|\
         ask/tell me before/first|check with me|follow the|max|maximum|minimum|each|every|everywhere|throughout|\
         need|needs|convention*|policy|we use",
    ),
    (
        CORRECTION,
        "no,|no.|no!|no:|no -|nope|not that|not what|not like|, not|wrong|incorrect|actually|instead|\
         rather|wait|hold on|stop|undo|revert*|scratch that|strike that|never mind|nevermind|forget|ignore|\
         disregard|correction|i meant|i said|i asked|i told|changed my mind|change of plan*|second thought*|\
         my mistake|my bad|sorry|oops|make it|make that|change it|change that|switch*|no longer|anymore|\
         any more|too big|too small|too large|too high|too low|too many|too much|too few|after all|go back|\
         overrul*|overrid*|supersed*|again,|opposite|other way|\
         you broke/forgot/missed/misunderst*/misread/keep/ignored/skipped/didn't/haven't/shouldn't|why did you|\
         you're over*/missing|i didn't/never ask*/say/mean/want|put it/that back|still broken/fail*|\
         that/this doesn't/didn't/isn't|that's not/too",
    ),
];
