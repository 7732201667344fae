//! Reading single values from text, the same way for a key and for a flag.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::RangeInclusive;
use std::time::{Duration, SystemTime};

use ipnet::IpNet;
use toml::value::{Datetime, Offset};
use url::{Host, Url};

use super::{Loaded, Node, excerpt, nearest};

/// Periods end at ten years, so that adding one to a clock cannot overflow.
pub(crate) const LONGEST: Duration = days(3650);

/// What is wrong with a value. With no suggestion of its own, the key's example is offered.
pub(crate) struct Mistake {
    pub problem: String,
    pub suggestion: Option<String>,
}

type Parsed<T> = Result<T, Mistake>;

impl Mistake {
    pub fn new(problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), suggestion: None }
    }

    fn is_not(text: &str, what: &str) -> Self {
        Self::new(format!("\"{}\" is not {what}", excerpt(text)))
    }

    pub fn suggest(self, suggestion: impl Into<String>) -> Self {
        Self { suggestion: Some(suggestion.into()), ..self }
    }

    fn write(self, value: &str) -> Self {
        self.suggest(format!("write \"{}\"", excerpt(value)))
    }
}

pub(crate) fn listener(text: &str) -> Parsed<Option<SocketAddr>> {
    if text.eq_ignore_ascii_case("none") { Ok(None) } else { socket(text).map(Some) }
}

pub(crate) fn socket(text: &str) -> Parsed<SocketAddr> {
    let address = match text.split_once(':') {
        Some((host, port)) if host.eq_ignore_ascii_case("localhost") => {
            port.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into())
        }
        _ => text.parse().ok(),
    };
    address.ok_or_else(|| {
        let mistake = Mistake::is_not(text, "an IP address and a port");
        match text.trim_start_matches(':').parse::<u16>() {
            Ok(port) => mistake.write(&format!("127.0.0.1:{port}")),
            Err(_) => mistake,
        }
    })
}

pub(crate) fn resolver(text: &str) -> Parsed<SocketAddr> {
    let address = text.parse().map(|ip: IpAddr| (ip, 53).into()).or_else(|_| socket(text))?;
    if address.port() == 0 {
        Err(Mistake::new("a resolver cannot have port 0"))
    } else {
        Ok(address)
    }
}

pub(crate) fn network(text: &str) -> Parsed<IpNet> {
    let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    network
        .map(|network| network.trunc())
        .map_err(|_| Mistake::is_not(text, "an IP address or a CIDR range"))
}

/// An http or https URL. A URL may hold a secret, so no message quotes more than its host and port.
pub(crate) fn http_url(text: &str) -> Parsed<Url> {
    if !text.contains("://") {
        let mistake = Mistake::new("has no scheme");
        let is_bare = !text.trim_end_matches('/').contains(['/', '@', '?'])
            && host(text.trim_end_matches('/')).is_ok();
        return Err(if is_bare {
            mistake.suggest(format!("write \"http://{0}\" or \"https://{0}\"", excerpt(text)))
        } else {
            mistake
        });
    }
    let url = Url::parse(text).map_err(|cause| Mistake::new(format!("is not a URL: {cause}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Mistake::new(format!(
            "has the scheme {}, not http or https",
            excerpt(url.scheme())
        )));
    }
    if url.port() == Some(0) {
        return Err(Mistake::new("has port 0, where nothing listens"));
    }
    host(url.host_str().unwrap_or_default())?;
    Ok(url)
}

/// A URL of scheme, host and port alone.
pub(crate) fn origin(text: &str) -> Parsed<Url> {
    let url = http_url(text)?;
    let extra = if !url.username().is_empty() || url.password().is_some() {
        "credentials"
    } else if url.path() != "/" {
        "a path"
    } else if url.query().is_some() || url.fragment().is_some() {
        "a query or fragment"
    } else {
        return Ok(url);
    };
    Err(Mistake::new(format!("cannot have {extra}")).write(&url.origin().ascii_serialization()))
}

/// A host name or address as a Host header has it, in lower case and without port or trailing dot.
pub(crate) fn host(text: &str) -> Parsed<String> {
    let mistake = || Mistake::is_not(text, "a host name");
    if text.contains("://") {
        let url = Url::parse(text).ok();
        let mistake = Mistake::new("is a URL, not a host name");
        return Err(match url.as_ref().and_then(Url::host_str) {
            Some(host) => mistake.write(host),
            None => mistake,
        });
    }
    let bare = bare_host(text);
    let host = ipv6(bare)
        .map_or_else(|| Host::parse(bare), |ip| Ok(Host::Ipv6(ip)))
        .map_err(|_| mistake())?;
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    };
    match host {
        Host::Domain(name) if name.len() > 253 || !name.split('.').all(is_label) => Err(mistake()),
        host => Ok(host.to_string()),
    }
}

pub(crate) fn ipv6(host: &str) -> Option<Ipv6Addr> {
    host.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(host).parse().ok()
}

/// A Host header without its port and trailing dot.
pub(crate) fn bare_host(header: &str) -> &str {
    let header = header.trim_ascii();
    let host = match header.rsplit_once(':') {
        Some((host, port))
            if port.bytes().all(|b| b.is_ascii_digit())
                && (host.ends_with(']') || !host.contains(':')) =>
        {
            host
        }
        _ => header,
    };
    host.strip_suffix('.').unwrap_or(host)
}

/// A host, with its port if one is written.
pub(crate) fn authority(text: &str) -> Parsed<String> {
    let host = host(text)?;
    let after = text.strip_prefix(bare_host(text)).unwrap_or_default();
    match after.split_once(':').map(|(_, port)| port.parse::<u16>()) {
        None => Ok(host),
        Some(Ok(port)) => Ok(format!("{host}:{port}")),
        Some(Err(_)) => Err(Mistake::is_not(text, "a host name and a port")),
    }
}

/// A host, or `*.` and a domain.
pub(crate) fn host_pattern(text: &str) -> Parsed<String> {
    match text.strip_prefix("*.") {
        Some(name) => Ok(format!("*.{}", domain(name)?)),
        None if text == "*" => {
            Err(Mistake::is_not(text, "a host name").suggest("leave `hosts` out to take any host"))
        }
        None => host(text),
    }
}

/// A host that is not an address.
pub(crate) fn domain(text: &str) -> Parsed<String> {
    let name = host(text)?;
    if matches!(Host::parse(&name), Ok(Host::Domain(_))) {
        Ok(name)
    } else {
        Err(Mistake::is_not(text, "a domain name"))
    }
}

pub(crate) fn key_path(text: &str) -> Parsed<String> {
    if !text.starts_with('/') {
        return Err(without_slash(text));
    }
    if text.contains('*') {
        return Err(Mistake::is_not(text, "one page")
            .suggest("name a real page here; patterns go in public_paths"));
    }
    let url = Url::parse(&format!("http://site.invalid{text}"))
        .map_err(|_| Mistake::is_not(text, "a path"))?;
    let path = path_and_query(&url);
    if url.fragment().is_some() {
        return Err(Mistake::new("has a fragment, which never reaches the server").write(&path));
    }
    Ok(path)
}

pub(crate) fn without_slash(text: &str) -> Mistake {
    match Url::parse(text) {
        Ok(url) if url.has_host() => {
            Mistake::new("is a URL, not a path").write(&path_and_query(&url))
        }
        _ => Mistake::new(format!("\"{}\" does not start with a slash", excerpt(text)))
            .write(&format!("/{text}")),
    }
}

fn path_and_query(url: &Url) -> String {
    url[url::Position::BeforePath..url::Position::AfterQuery].to_owned()
}

/// A name that is safe in a metric label, a file name and a URL.
pub(crate) fn label(text: &str) -> Parsed<&str> {
    let is_safe = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.len() <= 64
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if is_safe {
        return Ok(text);
    }
    Err(Mistake::is_not(text, "a name of up to 64 letters, digits, dots, hyphens and underscores"))
}

/// The known spelling of an agent's token.
pub(crate) fn token<'a>(
    text: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Parsed<String> {
    if let Some(token) = known.clone().find(|token| token.eq_ignore_ascii_case(text)) {
        return Ok(token.to_owned());
    }
    let mistake = Mistake::is_not(text, "a known agent");
    Err(match nearest(text, known) {
        Some(near) => mistake
            .suggest(format!("did you mean \"{near}\"? A new agent is added under [[agent]]")),
        None => mistake
            .suggest("use a robots.txt token such as \"GPTBot\", or add the agent under [[agent]]"),
    })
}

pub(crate) const fn days(count: u64) -> Duration {
    Duration::from_hours(24 * count)
}

/// A duration in the usual range.
pub(crate) fn period(node: &Node) -> Loaded<Duration> {
    duration(node, Duration::from_millis(100)..=LONGEST)
}

/// A duration of up to a day.
pub(crate) fn short_period(node: &Node) -> Loaded<Duration> {
    duration(node, Duration::from_millis(100)..=days(1))
}

pub(crate) fn rate(node: &Node) -> Loaded<f64> {
    node.number(0.001..=1_000_000.0)
}

pub(crate) fn duration(node: &Node, range: RangeInclusive<Duration>) -> Loaded<Duration> {
    if !node.value.is_str() {
        return Err(node.wrong_type("a duration with its unit, in quotes"));
    }
    node.parsed(|text| {
        // humantime reads "5M" as five months, which nobody who types it means.
        if text.split(|c: char| !c.is_ascii_alphabetic()).any(|unit| unit == "M") {
            return Err(Mistake::new("M could be minutes or months")
                .suggest("write m for minutes, or d for days"));
        }
        let duration = humantime::parse_duration(&text.to_ascii_lowercase())
            .map_err(|_| Mistake::is_not(text, "a duration in ms, s, m, h or d"))?;
        if range.contains(&duration) {
            return Ok(duration);
        }
        Err(Mistake::new(format!(
            "must be from {} to {}",
            format_duration(*range.start()),
            format_duration(*range.end())
        )))
    })
}

pub(crate) fn format_duration(duration: Duration) -> String {
    let day = days(1).as_secs();
    match duration.as_secs() {
        seconds if seconds >= day && seconds % day == 0 => format!("{}d", seconds / day),
        _ => humantime::format_duration(duration).to_string(),
    }
}

/// A number of bytes, bare or with a unit.
pub(crate) fn size(node: &Node, range: RangeInclusive<usize>) -> Loaded<usize> {
    if node.value.is_integer() {
        return node.count(range);
    }
    node.parsed(|text| {
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = text.strip_suffix(unit).and_then(|number| number.parse::<f64>().ok());
        let scale = match unit.trim().to_ascii_lowercase().as_str() {
            "" | "b" => Some(1),
            "kb" => Some(1_000),
            "mb" => Some(1_000_000),
            "gb" => Some(1_000_000_000),
            "k" | "kib" => Some(1 << 10),
            "m" | "mib" => Some(1 << 20),
            "g" | "gib" => Some(1 << 30),
            _ => None,
        };
        let (number, scale) =
            number.zip(scale).ok_or_else(|| Mistake::is_not(text, "a size in B, KiB or MiB"))?;
        let bytes = (number * f64::from(scale)) as usize;
        if range.contains(&bytes) {
            return Ok(bytes);
        }
        Err(Mistake::new(format!("must be from {} to {} bytes", range.start(), range.end())))
    })
}

/// The end of a date, or the instant of a date and time. Both are UTC unless an offset is written.
pub(crate) fn expiry(node: &Node) -> Loaded<SystemTime> {
    let written = match node.value.as_datetime() {
        Some(written) => *written,
        None if node.value.is_str() => node.parsed(|text| {
            text.parse().map_err(|_| Mistake::is_not(text, "a date as year-month-day"))
        })?,
        None => return Err(node.wrong_type("a date")),
    };
    instant(written).ok_or_else(|| node.refuse("needs a date, in 1970 or later"))
}

fn instant(written: Datetime) -> Option<SystemTime> {
    let midnight = humantime::parse_rfc3339(&format!("{}T00:00:00Z", written.date?)).ok()?;
    let Some(time) = written.time else { return midnight.checked_add(days(1)) };
    let seconds = (u64::from(time.hour) * 60 + u64::from(time.minute)) * 60
        + u64::from(time.second.unwrap_or(0));
    let local = midnight.checked_add(Duration::from_secs(seconds))?;
    let Some(Offset::Custom { minutes }) = written.offset else { return Some(local) };
    let offset = Duration::from_mins(minutes.unsigned_abs().into());
    if minutes > 0 { local.checked_sub(offset) } else { local.checked_add(offset) }
}
