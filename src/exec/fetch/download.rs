//! One GET with its redirects, within limits of time and size, from admitted addresses only.

use std::fmt;
use std::io::Read;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::{Response, Uri};
use ureq::tls::TlsConfig;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Body};
use url::Url;

use crate::error::{Error, Result};
use crate::fs;

/// After decompressing.
const LARGEST_PAGE: u64 = 10 << 20;
const MOST_REDIRECTS: usize = 10;

pub struct Policy<'a> {
    pub time: Duration,
    pub admits_address: Box<dyn Fn(SocketAddr) -> bool + Send + Sync>,
    pub check_host: &'a dyn Fn(&str) -> Result<()>,
}

#[derive(Debug)]
pub struct Page {
    /// Such as `text/html`, in lower case. Empty if the server did not say.
    pub media_type: String,
    pub bytes: Vec<u8>,
}

pub fn download(url: &str, policy: Policy<'_>) -> Result<Page> {
    let started = Instant::now();
    let agent = agent(Gate(policy.admits_address));
    let mut next = Url::parse(url.trim());
    for _ in 0..=MOST_REDIRECTS {
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        let url = next.ok().filter(is_web).ok_or_else(|| {
            let message = format!("`{url}` does not lead to an http or https address");
            Error::new(
                message,
                "give a whole URL, such as https://example.com/guide",
            )
        })?;
        (policy.check_host)(url.host_str().unwrap_or_default())?;
        let left = policy.time.saturating_sub(started.elapsed());
        let request = agent.get(url.as_str()).config().timeout_global(Some(left));
        let response = request
            .build()
            .call()
            .map_err(|error| failed(&url, error))?;
        let location = response.headers().get("location");
        match location.filter(|_| response.status().is_redirection()) {
            Some(location) => next = url.join(&String::from_utf8_lossy(location.as_bytes())),
            None => return read(&url, response),
        }
    }
    let message = format!("{url} redirects more than {MOST_REDIRECTS} times");
    Err(Error::new(message, "fetch the page's final address"))
}

fn agent(gate: Gate) -> Agent {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but it builds quickly everywhere"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let config = Config::builder()
        .tls_config(tls.build())
        // A proxy would resolve names itself, behind the gate's back.
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent(concat!("context-bridge/", env!("CARGO_PKG_VERSION")))
        .accept("text/markdown, text/html;q=0.9, */*;q=0.8");
    Agent::with_parts(config.build(), DefaultConnector::new(), gate)
}

fn read(url: &Url, response: Response<Body>) -> Result<Page> {
    let status = response.status();
    if !status.is_success() {
        return Err(Error::new(
            format!("{url} answered HTTP {status}"),
            "check the URL",
        ));
    }
    let body = response.into_body();
    let media_type = body.mime_type().unwrap_or_default().trim().to_lowercase();
    let mut bytes = Vec::new();
    let mut limited = fs::decoded(body.into_reader()).take(LARGEST_PAGE + 1);
    limited
        .read_to_end(&mut bytes)
        .map_err(|error| failed(url, error.into()))?;
    if bytes.len() as u64 > LARGEST_PAGE {
        let message = format!(
            "{url} is larger than the limit of {} MiB",
            LARGEST_PAGE >> 20
        );
        return Err(Error::new(message, "fetch a smaller page"));
    }
    Ok(Page { media_type, bytes })
}

fn failed(url: &Url, error: ureq::Error) -> Error {
    match error {
        ureq::Error::Other(refusal) if refusal.is::<Error>() => Error::new(
            format!("refused to fetch {url}: {refusal}"),
            "the user can allow it with `fetch.allow_private_addresses = true` in cb's config",
        ),
        ureq::Error::Timeout(_) => Error::new(format!("{url} timed out"), "try again later"),
        error => Error::new(
            format!("cannot fetch {url}: {error}"),
            "check the URL and the network",
        ),
    }
}

/// Checks the very addresses that are then connected to, so that a name cannot change between.
struct Gate(Box<dyn Fn(SocketAddr) -> bool + Send + Sync>);

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Gate")
    }
}

impl Resolver for Gate {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        match addresses.iter().find(|address| !self.0(**address)) {
            Some(address) => {
                let refusal = Error::new(format!("{} is a private address", address.ip()), "");
                Err(ureq::Error::Other(Box::new(refusal)))
            }
            None => Ok(addresses),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, ErrorKind, Write};
    use std::net::TcpListener;

    use super::*;

    /// Fetches from a server on loopback, under a policy that admits only that server.
    fn fetch_from(server: &TcpListener, milliseconds: u64) -> Result<Page> {
        let admitted = server.local_addr().unwrap();
        let policy = Policy {
            time: Duration::from_millis(milliseconds),
            admits_address: Box::new(move |address| address == admitted),
            check_host: &|_| Ok(()),
        };
        download(&format!("http://{admitted}/"), policy)
    }

    #[test]
    fn a_redirect_is_checked_before_it_is_followed() {
        let [first, second] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let target = second.local_addr().unwrap();
        let error = std::thread::scope(|scope| {
            scope.spawn(|| {
                let (mut stream, _) = first.accept().unwrap();
                BufReader::new(&stream)
                    .lines()
                    .find(|line| line.as_ref().unwrap().is_empty());
                let head = format!("HTTP/1.1 302 Found\r\nLocation: http://{target}/\r\n");
                write!(stream, "{head}Content-Length: 0\r\n\r\n").unwrap();
            });
            fetch_from(&first, 60_000).unwrap_err()
        });

        assert!(
            error
                .message
                .starts_with(&format!("refused to fetch http://{target}/")),
            "{error}"
        );
        second.set_nonblocking(true).unwrap();
        assert_eq!(second.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }

    #[test]
    fn a_server_that_never_answers_times_out() {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let error = fetch_from(&silent, 50).unwrap_err();
        assert!(error.message.ends_with("timed out"), "{error}");
    }
}
