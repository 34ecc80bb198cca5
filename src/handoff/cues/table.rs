//! The words that signal what a sentence does. `|` parts the phrases, and `*` ends a stem.
//!
//! Weak signals count only in pairs, such as an attempt with a setback. That is what carries the
//! table to wording that it does not list.

pub type Signals = u16;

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
         setting that aside|set that aside|set it aside|off the table|no-go|start over|starting over",
    ),
    (
        ATTEMPT,
        "tried|attempt*|experiment*|prototyp*|spike*|trial*|at first|initially|originally|my first|first idea|\
         first pass|first version|first cut|earlier idea|considered|explored|looked into|started with|\
         started out|began with|had hoped|seemed|looked promising|sounded|gave it a|had a go|played with|\
         toyed with|approach|idea|route|strategy|workaround",
    ),
    (
        SETBACK,
        "fail*|broke|breaks|crash*|deadlock*|hung|hangs|slower|worse|regress*|too slow|too much|too many|\
         too large|too big|too complex|too fragile|too brittle|too expensive|flaky|timed out|times out|leak*|\
         corrupt*|incompatib*|unsupported|no good|no better|no faster|no effect|no gain|no improvement|useless|\
         turned out|turns out|couldn't|could not|can't|cannot|doesn't|does not|didn't|did not|wasn't|was not|\
         blew|ran out|ran into|hit a|fell apart|falls apart|falls over|fell over|wrong|loses|lost",
    ),
    (
        CONTRAST,
        "but|however|though|unfortunately|sadly|alas|yet|only to",
    ),
    (
        DECIDING,
        "decid*|decision|chose|chosen|choosing|i'll choose|opted|opting|opt for|settled on|settling on|settle on|\
         going with|went with|go with|sticking with|stick with|stuck with|staying with|stay with|landed on|\
         picked|i'll pick|in favour of|in favor of|trade-off|tradeoff|deliberately|intentionally|on purpose|\
         by design|the better fit|the best fit|better choice|best choice|right choice|right call|best option|\
         better option|simplest option|safest option|the way to go|the plan is|my plan|the approach is|\
         makes the most sense|makes more sense|i prefer|i recommend|from now on|standardi*|wins here|it is, then",
    ),
    (
        CHOICE,
        "use|used|using|keep|kept|keeping|store|stored|storing|switch*|put|putting|made|make|move*|moving|\
         leave|left|leaving|implement*|model*|represent*|split*|merg*|adopt*|prefer*|rely|relying|wrap*|\
         inlin*|cach*|handl*|replac*|build|built|write|wrote|add|added|avoid*|skip*|defer*|lives|goes in",
    ),
    (
        REASON,
        "because|since|so that|so we|so it|so the|that way|this way|to avoid|to keep|to stay|to prevent|\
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
         i'm reading|i interpret*|i'm interpreting|i infer*|i gather|on the premise|on the basis that|\
         on the understanding|working theory|working hypothesis|for granted|unless you|unless told|\
         unless i hear|correct me if|if that's wrong|if that is wrong|if i'm wrong|as far as i can tell|\
         as far as i know|proceeding as|proceed as|going on the|banking on|counting on|relying on the fact",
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
    (SELF, "i|i'll|i'm|i've|i'd|we|we'll|we're|we've|let's|my"),
];

pub const USER: &[(Signals, &str)] = &[
    (
        RULE,
        "never|always|must|mustn't|don't|dont|do not|does not need|should|shouldn't|cannot|can't|only|avoid|\
         keep|make sure|ensure|remember|important|rule|constraint|requir*|forbid*|not allowed|off limits|\
         off-limits|hands off|leave|stay|stays|stick to|preserve|without|at most|at least|no more than|limit|\
         no new|has to|have to|needs to|need to|prefer*|from now on|going forward|under no|whatever you do|\
         be careful|untouched|unchanged|as is|as-is|frozen|compatib*|every time|each time",
    ),
    (
        CORRECTION,
        "no,|no.|no!|no:|no -|nope|not that|not what|not like|, not|wrong|incorrect|actually|instead|\
         rather|wait|hold on|stop|undo|revert*|scratch that|strike that|never mind|nevermind|forget|ignore|\
         disregard|correction|i meant|i said|i asked|i told|changed my mind|change of plan*|second thought*|\
         my mistake|my bad|sorry|oops|make it|make that|change it|change that|switch*|no longer|anymore|\
         any more|too big|too small|too large|too high|too low|too many|too much|too few|after all|go back|\
         overrul*|overrid*|supersed*",
    ),
];
