//! Where the server may connect when a caller chose the URL.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket},
    sync::LazyLock,
};

use ipnet::IpNet;
use url::{Host, Url};

use crate::base::{Error, Result};

const LONGEST_URL: usize = 2048;
const SETTING: &str = "SWITCHBOARD_OUTBOUND_ALLOW_CIDRS";

/// What is not public within IPv4 and within `2000::/3`, outside which no IPv6 address is.
const SPECIAL: [&str; 20] = [
    "0.0.0.0/8",
    "10.0.0.0/8",
    "100.64.0.0/10",
    "127.0.0.0/8",
    "168.63.129.16/32", // Azure's host services
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.88.99.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/4",
    "240.0.0.0/4",
    "2001::/23", // Teredo is in here
    "2001:db8::/32",
    "2002::/16", // 6to4
    "3fff::/20",
];

/// The part of a URL that is safe to show: its path and query may be a credential.
pub fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// The IPv4 address behind a mapped, SIIT or NAT64 one.
fn unwrapped(ip: IpAddr) -> IpAddr {
    let IpAddr::V6(v6) = ip else { return ip };
    match v6.segments() {
        [0, 0, 0, 0, 0, 0xffff, ..]
        | [0, 0, 0, 0, 0xffff, 0, ..]
        | [0x64, 0xff9b, 0, 0, 0, 0, ..] => Ipv4Addr::from_bits(v6.to_bits() as u32).into(),
        _ => ip,
    }
}

fn is_public(ip: IpAddr) -> bool {
    static RANGES: LazyLock<[IpNet; SPECIAL.len()]> =
        LazyLock::new(|| SPECIAL.map(|range| range.parse().expect("a valid range")));
    let is_unicast = match ip {
        IpAddr::V4(_) => true,
        IpAddr::V6(v6) => v6.segments()[0] >> 13 == 1,
    };
    is_unicast && !RANGES.iter().any(|range| range.contains(&ip))
}

/// The address of a host that needs no lookup. A literal never reaches a resolver, so it is checked as it stands.
pub(super) fn known_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(ip) => Some(ip.into()),
        Host::Ipv6(ip) => Some(ip.into()),
        Host::Domain(name) => (name.trim_end_matches('.').rsplit('.').next() == Some("localhost"))
            .then_some(Ipv4Addr::LOCALHOST.into()),
    }
}

pub(super) struct Guard<'a> {
    pub allowed: &'a [IpNet],
    pub listening: SocketAddr,
    /// The URLs at which others reach this server.
    pub own_urls: Vec<&'a str>,
}

impl Guard<'_> {
    /// Everything that can be decided without DNS. No message repeats more than the origin.
    pub fn url(&self, text: &str) -> Result<Url> {
        if text.len() > LONGEST_URL {
            return Err(Error::invalid(format!(
                "a URL may have up to {LONGEST_URL} bytes"
            )));
        }
        let url = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "https" | "http"));
        let mut url = url.ok_or_else(|| {
            Error::invalid(format!(
                "write a URL such as https://example.com/hook; http is only for ranges in {SETTING}"
            ))
        })?;
        url.set_fragment(None);
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::invalid(format!(
                "a URL cannot hold a user name or password, whatever {SETTING} allows; put a token in its path or query"
            )));
        }
        if self
            .own_urls
            .iter()
            .any(|own| url.as_str().starts_with(&format!("{own}/")))
        {
            return Err(is_ourselves(&url));
        }
        match known_address(&url) {
            Some(ip) => self.address(&url, ip)?,
            None if url.scheme() == "http" && self.allowed.is_empty() => {
                return Err(needs_https(&url));
            }
            None => {}
        }
        Ok(url)
    }

    /// Whether `url` may be called at `ip`. The address is not named: that would map a private network.
    pub fn address(&self, url: &Url, ip: IpAddr) -> Result<()> {
        let ip = unwrapped(ip);
        if url.port_or_known_default() == Some(self.listening.port()) && self.listens_at(ip) {
            Err(is_ourselves(url))
        } else if self.allowed.iter().any(|range| range.contains(&ip)) {
            Ok(())
        } else if !is_public(ip) {
            Err(Error::invalid(format!(
                "{} is not at a public address; the server's operator can allow its range with {SETTING}",
                origin(url)
            )))
        } else if url.scheme() == "http" {
            Err(needs_https(url))
        } else {
            Ok(())
        }
    }

    fn listens_at(&self, ip: IpAddr) -> bool {
        let own = self.listening.ip().to_canonical();
        // Connecting to 0.0.0.0 reaches this machine. Only one of its own addresses can be bound.
        ip == own
            || ip.is_unspecified()
            || own.is_unspecified() && (ip.is_loopback() || UdpSocket::bind((ip, 0)).is_ok())
    }
}

fn is_ourselves(url: &Url) -> Error {
    Error::invalid(format!(
        "{} is this server, which {SETTING} cannot allow; give the receiver's URL",
        origin(url)
    ))
}

fn needs_https(url: &Url) -> Error {
    Error::invalid(format!(
        "{} must be https; http is only for ranges in {SETTING}",
        origin(url)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing here is resolved or connected to.
    fn verdict(allowed: &[&str], listening: &str, url: &str) -> Result<Url> {
        let allowed: Vec<_> = allowed.iter().map(|range| range.parse().unwrap()).collect();
        let own_urls = vec!["https://shared.example/board"];
        Guard {
            allowed: &allowed,
            listening: listening.parse().unwrap(),
            own_urls,
        }
        .url(url)
    }

    #[track_caller]
    fn refused(verdict: Result<Url>, words: &str) {
        let message = verdict.expect_err(words).message();
        assert!(
            message.contains(words) && message.contains(SETTING) && !message.contains("hunter2"),
            "{message}"
        );
    }

    fn plain(url: &str) -> Result<Url> {
        verdict(&[], "127.0.0.1:8080", url)
    }

    fn forms(ip: &str) -> [String; 4] {
        [
            ip.into(),
            format!("[::ffff:{ip}]"),
            format!("[::ffff:0:{ip}]"),
            format!("[64:ff9b::{ip}]"),
        ]
    }

    #[test]
    fn every_special_ipv4_range_is_refused_from_end_to_end_in_every_form() {
        let ends = "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.0 127.255.255.255
            168.63.129.16 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.0.0.0 192.0.0.255 192.0.2.0
            192.0.2.255 192.88.99.0 192.88.99.255 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.0
            198.51.100.255 203.0.113.0 203.0.113.255 224.0.0.0 239.255.255.255 240.0.0.0 255.255.255.255";
        for host in ends.split_whitespace().flat_map(forms) {
            refused(
                plain(&format!("https://{host}/hunter2")),
                "not at a public address",
            );
        }
    }

    #[test]
    fn the_neighbours_of_special_ranges_are_public() {
        let v4 = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255
            169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 192.0.3.0 192.167.255.255 192.169.0.0 198.17.255.255
            198.20.0.0 203.0.114.0 223.255.255.255";
        let v6 = ["[2001:200::]", "[2001:db9::]", "[2003::]", "[3ffe::]"].map(String::from);
        for host in v4.split_whitespace().flat_map(forms).chain(v6) {
            assert!(plain(&format!("https://{host}/")).is_ok(), "{host}");
            refused(plain(&format!("http://{host}/")), "must be https");
        }
    }

    #[test]
    fn special_ipv6_addresses_and_disguised_loopback_are_refused() {
        let hosts = "[::] [::1] [::10.0.0.1] [64:ff9b:1::1] [100::1] [2001::1] [2001:2::1] [2001:1ff::1] [2001:db8::1]
            [2002:a00:1::] [3fff::1] [5f00::1] [fc00::1] [fdff::1] [fe80::1] [fec0::1] [ff02::1]
            2130706433 0x7f.1 0177.0.0.1 127.1 127.0.0.1. ①②⑦.0.0.1 localhost LOCALHOST. app.localhost";
        for host in hosts.split_whitespace() {
            refused(
                plain(&format!("https://{host}/")),
                "not at a public address",
            );
        }
    }

    #[test]
    fn only_plain_https_urls_pass() {
        for url in [
            "",
            "example.com/hunter2",
            "ftp://example.com/",
            "file:///hunter2",
            "https://",
        ] {
            refused(plain(url), "write a URL");
        }
        refused(plain("http://example.com/hunter2"), "must be https");
        refused(
            plain("https://me:hunter2@example.com/"),
            "user name or password",
        );
        refused(
            plain("https://hunter2@example.com/"),
            "user name or password",
        );
        assert!(plain(&format!("https://example.com/{}", "x".repeat(LONGEST_URL))).is_err());
        assert_eq!(
            plain(" HTTPS://Example.com:443/A?b#c\n").unwrap().as_str(),
            "https://example.com/A?b"
        );
    }

    #[test]
    fn an_allowed_range_opens_itself_over_http_and_nothing_else() {
        let check = |url| verdict(&["10.1.0.0/16"], "127.0.0.1:8080", url);
        assert!(
            ["http://10.1.2.3:8080/", "https://[::ffff:10.1.2.3]/"]
                .into_iter()
                .all(|url| check(url).is_ok())
        );
        refused(check("http://10.2.0.0/"), "not at a public address");

        let allowed = ["10.1.0.0/16".parse().unwrap()];
        let guard = Guard {
            allowed: &allowed,
            listening: "127.0.0.1:8080".parse().unwrap(),
            own_urls: vec![],
        };
        let named = guard.url("http://worker.example/").unwrap();
        let at = |ip: &str| {
            guard
                .address(&named, ip.parse().unwrap())
                .map(|()| named.clone())
        };
        assert!(at("10.1.0.9").is_ok());
        refused(at("10.2.0.9"), "not at a public address");
        refused(at("11.0.0.1"), "must be https");
    }

    #[test]
    fn the_server_itself_stays_refused_whatever_is_allowed() {
        let all = ["0.0.0.0/0", "::/0"];
        for host in ["127.0.0.1", "localhost", "0.0.0.0", "[::ffff:127.0.0.1]"] {
            refused(
                verdict(&all, "127.0.0.1:8080", &format!("http://{host}:8080/")),
                "is this server",
            );
        }
        for host in ["127.0.0.9", "[::1]"] {
            refused(
                verdict(&all, "[::]:80", &format!("http://{host}/")),
                "is this server",
            );
        }
        refused(
            plain("https://shared.example/board/webhooks/w/hunter2"),
            "is this server",
        );
        assert!(plain("https://shared.example/boardroom").is_ok());
        assert!(verdict(&all, "127.0.0.1:8080", "http://127.0.0.1:8081/").is_ok());
    }
}
