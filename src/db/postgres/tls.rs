//! TLS to PostgreSQL. `sslmode` and `sslrootcert` mean what they do in libpq; the driver itself
//! knows only three of the modes, and nothing of certificates.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{
        CryptoProvider, WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature,
        verify_tls13_signature,
    },
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::base::{Error, Result, files};

/// The `sslrootcert` that stands for the system's certificate authorities.
pub const SYSTEM_ROOTS: &str = "system";

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum SslMode {
    Disable,
    Allow,
    Prefer,
    /// Node.js's driver calls this `no-verify`.
    #[strum(serialize = "require", serialize = "no-verify")]
    Require,
    VerifyCa,
    VerifyFull,
}

impl SslMode {
    pub fn parse(word: &str) -> Result<Self> {
        word.parse().map_err(|_| {
            Error::invalid("sslmode is disable, allow, prefer, require, verify-ca or verify-full")
        })
    }
}

pub fn connector(mode: SslMode, root_cert: Option<&str>) -> Result<MakeRustlsConnect> {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = verifier(&provider, mode, root_cert)?;
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(Error::internal)?
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok(MakeRustlsConnect::new(config))
}

fn verifier(
    provider: &Arc<CryptoProvider>,
    mode: SslMode,
    root_cert: Option<&str>,
) -> Result<Arc<dyn ServerCertVerifier>> {
    let roots = match (mode, root_cert) {
        (SslMode::Disable, _) => None,
        (SslMode::VerifyFull, Some(SYSTEM_ROOTS)) => return system_verifier(provider),
        (_, Some(SYSTEM_ROOTS)) => {
            return Err(Error::invalid(
                "sslrootcert=system needs sslmode=verify-full",
            ));
        }
        (_, Some(file)) => Some(read_roots(Path::new(file))?),
        (_, None) => match usual_root_file() {
            Some(file) => Some(read_roots(&file)?),
            None => None,
        },
    };
    if roots.is_none() && matches!(mode, SslMode::VerifyCa | SslMode::VerifyFull) {
        return Err(Error::invalid(
            "this sslmode needs a CA; add sslrootcert=FILE to the database URL, or \
             sslrootcert=system for a public one",
        ));
    }
    Ok(Arc::new(PartialVerifier {
        roots,
        checks_name: mode == SslMode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    }))
}

fn system_verifier(provider: &Arc<CryptoProvider>) -> Result<Arc<dyn ServerCertVerifier>> {
    match rustls_platform_verifier::Verifier::new(provider.clone()) {
        Ok(verifier) => Ok(Arc::new(verifier)),
        Err(error) => Err(Error::invalid(format!(
            "cannot read the system's certificates: {error}"
        ))),
    }
}

/// The file that libpq reads when a URL names none, if it exists.
fn usual_root_file() -> Option<PathBuf> {
    let file = std::env::home_dir()?.join(".postgresql/root.crt");
    file.exists().then_some(file)
}

fn read_roots(path: &Path) -> Result<RootCertStore> {
    let unreadable =
        |cause: &dyn std::fmt::Display| files::failure("read", path, cause).in_field("sslrootcert");
    let bytes = std::fs::read(path).map_err(|error| unreadable(&error))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(text.as_bytes()).flatten());
    if roots.is_empty() {
        return Err(unreadable(&"it holds no PEM certificate"));
    }
    Ok(roots)
}

/// Does as much of the usual check of a certificate as the mode asks for.
#[derive(Debug)]
struct PartialVerifier {
    /// With `None`, any certificate is accepted.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for PartialVerifier {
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
        if self.checks_name {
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
