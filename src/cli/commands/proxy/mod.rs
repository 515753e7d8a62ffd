//! `suture proxy`: passes requests on to one provider, and finishes the replies that are cut.

mod body;
mod relay;
mod upstream;
mod watch;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::ValueHint;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch as shutdown;

use super::recover::audit;
use crate::check::{Risk, Rules};
use crate::cli::json_file::JsonFile;
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::size::Size;
use crate::cli::terminal;
use crate::finish::{Action, Finisher, Outcome};
use upstream::Upstream;

/// How long the replies under way may take after a signal to stop.
const GRACE: Duration = Duration::from_secs(30);

/// The most that a connection buffers, which is also the limit on a message's headers. hyper's own
/// 400 KB would be most of the memory of a stream.
const BUFFER: usize = 32 << 10;

const AFTER_HELP: &str = "Example:
  suture proxy --upstream https://api.openai.com/v1    then use the base URL http://127.0.0.1:8787/v1

The proxy holds no key: each client sends its own, which goes to the upstream alone.";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The provider's base URL
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    upstream: String,

    /// The address to listen on; the port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8787")]
    listen: String,

    /// Veto a finished call of any tool to which this rules file gives a high risk
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    rules: Option<PathBuf>,

    /// Append a record of each intervention; if that fails, the reply is withheld
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    audit: Option<PathBuf>,

    /// The most follow-ups for one reply
    #[arg(long, value_name = "N", default_value_t = Finisher::DEFAULT_MAX_ROUNDS, help_heading = "Limits")]
    max_rounds: usize,

    /// The most tokens that the follow-ups for one reply may write
    #[arg(long, value_name = "N", default_value_t = Finisher::DEFAULT_MAX_TOKENS, help_heading = "Limits")]
    max_tokens: usize,

    /// Refuse a larger request
    #[arg(long, value_name = "SIZE", default_value_t = Size(64 << 20), help_heading = "Limits")]
    max_request_size: Size,

    /// Refuse a larger rules file
    #[arg(long, value_name = "SIZE", default_value_t = Size(4 << 20), help_heading = "Limits")]
    max_rules_size: Size,
}

/// What every connection shares.
struct Proxy {
    upstream: Upstream,
    finisher: Finisher,
    rules: Rules,
    audit: Option<PathBuf>,
    max_request_size: Size,
}

impl Proxy {
    /// Vetoes, audits and logs an intervention.
    fn review(&self, outcome: &mut Outcome) {
        if outcome.action() == Action::Passed {
            return;
        }
        let tools = outcome.calls().iter().filter_map(|call| call.name.clone());
        if let Some(tool) = tools.into_iter().find(|tool| self.rules.risk(Some(tool)) == Risk::High)
        {
            outcome.veto(&format!("it was cut off, and the rules give {tool:?} a high risk"));
        }
        if let Some(path) = &self.audit {
            let record = outcome.audit_record(SystemTime::now());
            if let Err(error) = tokio::task::block_in_place(|| audit::append(path, record, &[])) {
                outcome.veto(&format!("its audit record could not be written: {error}"));
            }
        }
        terminal::note(outcome);
    }
}

pub fn run(args: &Args) -> CommandResult {
    let file =
        JsonFile { role: "rules", max_size: args.max_rules_size.0, limit_flag: "--max-rules-size" };
    let rules = args
        .rules
        .as_deref()
        .map(|path| Rules::parse(file.read(path)?).map_err(|error| file.refuse(path, error)));
    if let Some(path) = &args.audit {
        audit::open(path).map_err(|error| Stop::Error(format!("{}: {error}", path.display())))?;
    }
    let proxy = Proxy {
        upstream: Upstream::new(&args.upstream)
            .map_err(|problem| Stop::Error(format!("--upstream: {problem}")))?,
        finisher: Finisher::new().max_rounds(args.max_rounds).max_tokens(args.max_tokens),
        rules: rules.transpose()?.unwrap_or_default(),
        audit: args.audit.clone(),
        max_request_size: args.max_request_size,
    };
    let served = tokio::runtime::Runtime::new()
        .and_then(|runtime| runtime.block_on(serve(Arc::new(proxy), &args.listen)));
    served.map_err(|error| Stop::Error(format!("cannot listen on {}: {error}", args.listen)))?;
    Ok(Verdict::Passed)
}

async fn serve(proxy: Arc<Proxy>, address: &str) -> std::io::Result<()> {
    let (listener, mut stop_signal) = (bind(address).await?, Signals::new()?);
    terminal::note(format_args!(
        "listening on http://{}{}",
        listener.local_addr()?,
        proxy.upstream.base_path()
    ));
    // Each connection holds a receiver, so the channel closes when the last one ends.
    let (stop, _) = shutdown::channel(());
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((socket, _)) => drop(tokio::spawn(connection(Arc::clone(&proxy), socket, stop.subscribe()))),
                // Out of file descriptors, most likely, until another connection ends.
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            },
            () = stop_signal.next() => break,
        }
    }
    drop(listener);
    stop.send_replace(());
    tokio::select! {
        () = stop.closed() => {}
        () = tokio::time::sleep(GRACE) => {}
        () = stop_signal.next() => {}
    }
    Ok(())
}

/// As `TcpListener::bind`, with room for hundreds of clients that connect at once.
async fn bind(address: &str) -> std::io::Result<TcpListener> {
    let address: Option<SocketAddr> = tokio::net::lookup_host(address).await?.min();
    let address = address.ok_or(std::io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() {
        tokio::net::TcpSocket::new_v4()?
    } else {
        tokio::net::TcpSocket::new_v6()?
    };
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(1024)
}

async fn connection(proxy: Arc<Proxy>, socket: TcpStream, mut stop: shutdown::Receiver<()>) {
    // Without this, small events wait for the client's acknowledgements.
    let _ = socket.set_nodelay(true);
    let service = service_fn(|request| {
        let proxy = Arc::clone(&proxy);
        async move { Ok::<_, Infallible>(relay::answer(proxy, request).await) }
    });
    let mut server = http1::Builder::new();
    server
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .preserve_header_case(true)
        .max_buf_size(BUFFER);
    // A client's pool may reuse a connection at any time, so closing idle ones would race with it.
    server.header_read_timeout(Duration::from_secs(600));
    let mut connection =
        std::pin::pin!(server.serve_connection(TokioIo::new(socket), service).with_upgrades());
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stop.changed() => connection.as_mut().graceful_shutdown(),
    }
    // A client that hangs up is no fault of ours.
    let _ = connection.await;
}

/// Ctrl-C, and a service manager's SIGTERM.
struct Signals {
    #[cfg(unix)]
    unix: [tokio::signal::unix::Signal; 2],
}

impl Signals {
    #[cfg(unix)]
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self { unix: [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?] })
    }

    #[cfg(unix)]
    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.unix;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }

    #[cfg(not(unix))]
    fn new() -> std::io::Result<Self> {
        Ok(Self {})
    }

    #[cfg(not(unix))]
    async fn next(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }
}
