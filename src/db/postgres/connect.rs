//! From a URL to a connection. `sslmode` and `sslrootcert` mean what they do in libpq; the driver
//! itself knows only three of the modes, and no certificates.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::future::{BoxFuture, join};
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{
        WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature,
    },
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio::{task::JoinHandle, time::timeout};
use tokio_postgres::{
    Client, Config, Socket,
    config::{Host, SslMode},
    tls::MakeTlsConnect,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{COMPRESSION, PATIENCE, SESSION, chain};
use crate::base::{Code, Error, Result, Secret, files};

type Connection =
    tokio_postgres::Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone)]
pub struct Connector {
    first: Config,
    /// The other way, for the modes that try both with TLS and without.
    second: Option<Config>,
    tls: MakeRustlsConnect,
}

impl Connector {
    pub fn new(url: &Secret) -> Result<Self> {
        let (url, mode) = take_parameter(url.expose(), "sslmode");
        let (url, root) = take_parameter(&url, "sslrootcert");
        let mut config: Config = url
            .parse()
            .map_err(|e| Error::invalid(format!("the database URL is wrong: {}", chain(&e))))?;
        if config.get_application_name().is_none() {
            config.application_name("switchboard");
        }
        // The driver starts TLS only with a host that has a name.
        if config.get_hosts().is_empty() {
            for address in config.get_hostaddrs().to_vec() {
                config.host(address.to_string());
            }
        }
        let is_local = |host: &Host| matches!(host, Host::Unix(_));
        let mode = match mode {
            _ if config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(is_local) => {
                Mode::Disable
            }
            Some(word) => word.parse().map_err(|_| {
                Error::invalid(
                    "sslmode is disable, allow, prefer, require, verify-ca or verify-full",
                )
            })?,
            None if root.as_deref() == Some("system") => Mode::VerifyFull,
            None => Mode::Prefer,
        };
        let (first, second) = match mode {
            Mode::Disable => (SslMode::Disable, None),
            Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
        };
        let with = |mode| config.clone().ssl_mode(mode).clone();
        Ok(Self {
            first: with(first),
            second: second.map(with),
            tls: tls(mode, root.as_deref())?,
        })
    }

    /// The connection does nothing until it is polled.
    pub async fn dial(&self) -> Result<(Client, Connection), tokio_postgres::Error> {
        match (self.first.connect(self.tls.clone()).await, &self.second) {
            (Err(first), Some(second)) => second.connect(self.tls.clone()).await.map_err(|_| first),
            (outcome, _) => outcome,
        }
    }

    /// For when someone is waiting to be told what is wrong.
    pub async fn dial_or_explain(&self) -> Result<(Client, Connection)> {
        let cause = match timeout(2 * PATIENCE, self.dial()).await {
            Ok(Ok(connected)) => return Ok(connected),
            Ok(Err(e)) => chain(&e),
            Err(_) => "no answer in time".into(),
        };
        Err(Code::Unavailable.because(format!(
            "cannot reach PostgreSQL: {cause}; check the database URL"
        )))
    }

    /// A client outside the pool.
    pub async fn client(&self) -> Result<Client> {
        let (client, connection) = self.dial_or_explain().await?;
        tokio::spawn(connection);
        Ok(client)
    }
}

impl deadpool_postgres::Connect for Connector {
    fn connect(
        &self,
        _: &Config,
    ) -> BoxFuture<'_, Result<(Client, JoinHandle<()>), tokio_postgres::Error>> {
        Box::pin(async {
            let (client, mut connection) = self.dial().await?;
            // Polled here and not yet by a task, so that a caller who gives up closes the socket.
            let set_up = join(
                client.batch_execute(SESSION),
                client.batch_execute(COMPRESSION),
            );
            tokio::select! { (set_up, _) = set_up => set_up?, closed = &mut connection => closed? }
            Ok((client, tokio::spawn(async { drop(connection.await) })))
        })
    }
}

/// The URL without this parameter, and its last value. A URL may list several hosts, which `Url` refuses.
fn take_parameter(url: &str, name: &str) -> (String, Option<String>) {
    let after_password = url.find('@').unwrap_or(0);
    let Some(mark) = url[after_password..].find('?') else {
        return (url.into(), None);
    };
    let (address, query) = url.split_at(after_password + mark + 1);
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    let (named, others): (Vec<_>, Vec<_>) =
        pairs.partition(|pair| pair.split('=').next() == Some(name));
    // Here `+` is itself, not a space.
    let decoded = |pair: &&str| {
        Some(
            url::form_urlencoded::parse(pair.replace('+', "%2B").as_bytes())
                .next()?
                .1
                .into(),
        )
    };
    (
        format!("{address}{}", others.join("&")),
        named.last().and_then(decoded),
    )
}

fn tls(mode: Mode, root: Option<&str>) -> Result<MakeRustlsConnect> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let usual = || {
        std::env::home_dir()
            .map(|home| home.join(".postgresql/root.crt"))
            .filter(|path| path.exists())
    };
    let verifier: Arc<dyn ServerCertVerifier> = match (mode, root) {
        (Mode::Disable, _) => Arc::new(Check {
            roots: None,
            name: false,
            algorithms,
        }),
        (Mode::VerifyFull, Some("system")) => Arc::new(
            rustls_platform_verifier::Verifier::new(provider.clone()).map_err(|e| {
                Error::invalid(format!("cannot read the system's certificates: {e}"))
            })?,
        ),
        (_, Some("system")) => {
            return Err(Error::invalid(
                "sslrootcert=system needs sslmode=verify-full",
            ));
        }
        _ => {
            let roots = root
                .map(PathBuf::from)
                .or_else(usual)
                .as_deref()
                .map(read_roots)
                .transpose()?;
            if roots.is_none() && matches!(mode, Mode::VerifyCa | Mode::VerifyFull) {
                return Err(Error::invalid(
                    "this sslmode needs a CA; add sslrootcert=FILE to the database URL, or sslrootcert=system for a public one",
                ));
            }
            Arc::new(Check {
                roots,
                name: mode == Mode::VerifyFull,
                algorithms,
            })
        }
    };
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let mut config = builder
        .map_err(Error::internal)?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(MakeRustlsConnect::new(config))
}

fn read_roots(path: &Path) -> Result<RootCertStore> {
    let unreadable =
        |cause: &dyn std::fmt::Display| files::failure("read", path, cause).in_field("sslrootcert");
    let (file, mut roots) = (
        std::fs::read(path).map_err(|e| unreadable(&e))?,
        RootCertStore::empty(),
    );
    let text = encoding_rs::UTF_8.decode(&file).0;
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(text.as_bytes()).flatten());
    if roots.is_empty() {
        Err(unreadable(&"it holds no PEM certificate"))
    } else {
        Ok(roots)
    }
}

/// As much of the usual check as the mode asks for.
#[derive(Debug)]
struct Check {
    roots: Option<RootCertStore>,
    name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Check {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let certificate = ParsedCertificate::try_from(certificate)?;
        if let Some(roots) = &self.roots {
            verify_server_cert_signed_by_trust_anchor(
                &certificate,
                roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        if self.name {
            verify_server_name(&certificate, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
