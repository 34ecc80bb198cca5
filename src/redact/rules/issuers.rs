//! The tokens that name their issuer.

/// What a token's body is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Body {
    /// Letters, digits, `_` and `-`.
    Url,
    /// The same, in parts joined by dots.
    Dotted,
    /// The same, with `+`, `/` and `=`.
    Base64,
    /// Capitals and digits, of just the given length.
    Capitals,
    /// Hexadecimal, of just the given length.
    Hex,
}

use crate::redact::shape::List;
use Body::{Base64, Capitals, Dotted, Hex, Url};

/// The mask's kind, the prefixes, the body, and its least length.
#[rustfmt::skip]
pub static ISSUERS: &[(&str, &str, Body, usize)] = &[
    // Models
    ("anthropic-key", "sk-ant- sk-ant-api03- sk-ant-admin01- sk-ant-oat01- sk-ant-ort01- sk-ant-sid01-", Url, 12),
    ("openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", Url, 12),
    ("openrouter-key", "sk-or- sk-or-v1-", Url, 16),
    ("api-key", "sk- sk_ csk- key-", Url, 20),
    ("google-key", "AIza AIzaSy GOCSPX-", Url, 20),
    ("google-token", "ya29. 1//0 AQ.Ab", Dotted, 30),
    ("groq-key", "gsk_", Url, 20),
    ("xai-key", "xai-", Url, 20),
    ("huggingface-token", "hf_ api_org_", Url, 24),
    ("replicate-token", "r8_", Url, 24),
    ("perplexity-key", "pplx-", Url, 24),
    ("nvidia-key", "nvapi-", Url, 24),
    ("fireworks-key", "fw_", Url, 20),
    ("together-key", "tgp_v1_", Url, 24),
    ("anyscale-key", "esecret_", Url, 20),
    ("langsmith-key", "lsv2_pt_ lsv2_sk_ ls__", Url, 24),
    ("pinecone-key", "pcsk_", Url, 24),
    ("tavily-key", "tvly-", Url, 20),
    ("voyage-key", "pa-", Url, 40),
    ("jina-key", "jina_", Url, 32),
    ("firecrawl-key", "fc-", Hex, 32),
    ("wandb-key", "wandb_v1_", Url, 24),
    // Code hosts and registries
    ("github-token", "ghp_ gho_ ghu_ ghr_ github_pat_", Url, 12),
    ("github-token", "ghs_", Dotted, 12),
    ("gitlab-token", "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- gloas- glsoat- glagent- GR1348941", Dotted, 16),
    ("atlassian-token", "ATATT ATCTT ATBB BBDC-", Base64, 24),
    ("npm-token", "npm_", Url, 30),
    ("pypi-token", "pypi-", Url, 40),
    ("rubygems-key", "rubygems_", Url, 32),
    ("crates-token", "cio", Url, 32),
    ("nuget-key", "oy2", Url, 40),
    ("clojars-token", "CLOJARS_", Url, 40),
    ("docker-token", "dckr_pat_ dckr_oat_", Url, 16),
    ("artifactory-token", "AKCp cmVmdGtu", Url, 40),
    ("circleci-token", "CCIPAT_ CCIPRJ_", Url, 24),
    ("buildkite-token", "bkua_ bkct_", Url, 24),
    ("sourcegraph-token", "sgp_", Url, 32),
    ("sonar-token", "squ_ sqp_ sqa_", Url, 32),
    // Clouds, hosting and databases
    ("aws-key", "AKIA ASIA ABIA ACCA", Capitals, 16),
    ("aws-key", "ABSK bedrock-api-key- IQoJb3JpZ2lu FwoGZXIvYXdz", Base64, 40),
    ("alibaba-key", "LTAI", Url, 12),
    ("tencent-key", "AKID", Url, 32),
    ("yandex-key", "AQVN", Url, 32),
    ("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", Url, 32),
    ("cloudflare-token", "cfut_ cfat_ cfk_", Url, 32),
    ("cloudflare-token", "v1.0-", Url, 100),
    ("heroku-key", "HRKU-", Url, 30),
    ("fly-token", "fo1_ fm1r_ fm1a_ fm2_", Base64, 32),
    ("vercel-token", "vcp_ vci_ vca_ vcr_ vck_ vercel_blob_rw_", Url, 20),
    ("netlify-token", "nfp_ nfc_ nfo_ nfu_", Url, 24),
    ("render-key", "rnd_", Url, 20),
    ("supabase-key", "sbp_ sb_secret_", Url, 20),
    ("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", Dotted, 24),
    ("neon-key", "napi_ npg_", Url, 12),
    ("aiven-password", "AVNS_", Url, 14),
    ("databricks-token", "dapi dose", Hex, 32),
    ("pulumi-token", "pul-", Url, 32),
    ("openshift-token", "sha256~", Url, 40),
    // Secret managers and networks
    ("vault-token", "hvs. hvb. hvr.", Url, 20),
    ("doppler-token", "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.", Dotted, 30),
    ("1password-token", "ops_", Base64, 40),
    ("1password-key", "A3-", Url, 30),
    ("tailscale-key", "tskey-", Url, 16),
    ("age-key", "AGE-SECRET-KEY-", Url, 30),
    // Payments
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_", Url, 10),
    ("webhook-secret", "whsec_", Base64, 20),
    ("square-token", "sq0atp- sq0csp- EAAA", Url, 22),
    ("shopify-token", "shpat_ shpca_ shppa_ shpss_", Url, 24),
    ("razorpay-key", "rzp_live_ rzp_test_", Url, 14),
    ("flutterwave-key", "FLWSECK- FLWSECK_TEST-", Url, 12),
    ("plaid-token", "access-production- access-development- access-sandbox-", Url, 36),
    // Chat and mail
    ("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xoxe- xoxe.xoxp- xoxe.xoxb- xapp-", Url, 10),
    ("slack-token", "xoxd-", Base64, 20),
    ("sendgrid-key", "SG.", Dotted, 40),
    ("twilio-key", "SK", Hex, 32),
    ("brevo-key", "xkeysib- xsmtpsib-", Url, 32),
    ("resend-key", "re_", Url, 30),
    ("meta-token", "EAA", Url, 80),
    ("twitter-token", "AAAAAAAAAAAAAAAAAAAAA", Base64, 60),
    // Monitoring and work tools
    ("sentry-token", "sntrys_ sntryu_", Base64, 32),
    ("grafana-token", "glsa_ glc_ eyJrIjoi", Base64, 30),
    ("newrelic-key", "NRAK- NRAA- NRII- NRIQ- NRRA-", Url, 20),
    ("dynatrace-token", "dt0c01. dt0s01. dt0s16.", Dotted, 40),
    ("posthog-key", "phx_", Url, 30),
    ("linear-key", "lin_api_ lin_oauth_", Url, 24),
    ("notion-token", "ntn_ secret_", Url, 36),
    ("figma-token", "figd_", Url, 24),
    ("postman-key", "PMAK-", Url, 40),
    ("airtable-token", "pat", Dotted, 79),
    ("hubspot-token", "pat-na1- pat-na2- pat-eu1-", Url, 30),
    ("contentful-token", "CFPAT-", Url, 30),
    ("dropbox-token", "sl.", Dotted, 100),
    ("mapbox-token", "sk.", Dotted, 60),
    ("jwt", "eyJ", Dotted, 30),
];

/// Prefixes of ids, digests and public keys, which look like tokens and must survive.
pub static HARMLESS_PREFIXES: List = List::new(
    "acct agent app artifact asst batch blob branch build bundle cache call ch \
    chatcmpl chunk cmpl commit container conv corr correlation cs cus data deploy diff digest doc dpl ev event \
    evt fc file ft ftjob gen hash id idx image img in index integrity item job lib log mcptoolu md \
    message msg msgbatch node obj order org part phc pi pk pm pod price prj prod proj prt pub public req \
    request resp rev rs run ses session seti sha si snap snapshot span srvtoolu step sub task team temp \
    test thread tmp tool toolu tooluse tr trace turn tx txn user uuid vs worker ws",
);

/// Addresses whose remaining path is the secret.
pub static WEBHOOKS: &[(&str, &str)] = &[
    ("slack-webhook", "hooks.slack.com/"),
    ("discord-webhook", "discord.com/api/webhooks/"),
    ("discord-webhook", "discordapp.com/api/webhooks/"),
    ("teams-webhook", "webhook.office.com/"),
    ("teams-webhook", "outlook.office.com/webhook/"),
    ("zapier-webhook", "hooks.zapier.com/hooks/catch/"),
    ("lark-webhook", "/open-apis/bot/v2/hook/"),
];

/// Hosts whose addresses end in the caller's key.
pub const KEYED_HOSTS: [&str; 3] = [".infura.io", ".g.alchemy.com", ".quiknode.pro"];
