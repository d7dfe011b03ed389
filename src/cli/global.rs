//! The flags that every command takes.

#[derive(Debug, Clone, Copy, clap::Args)]
#[command(next_display_order = 900)]
pub struct Global {
    /// Print the server's answer as JSON, alone
    #[arg(long, global = true)]
    pub json: bool,
    /// Use the local login, whatever else is set
    #[arg(long, global = true)]
    pub local: bool,
}
