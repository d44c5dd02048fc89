//! `pawl users`, `pawl tokens` and `pawl audit`.

use std::process::ExitCode;

use chrono::{DateTime, Utc};
use pawl_store::Store;
use pawl_store::accounts::{AccountChange, Role};
use pawl_store::audit::{Act, AuditFilter};
use pawl_web::accounts::{self, TokenRequest};

use crate::context::Context;
use crate::output::{self, Format, Output};

const AUDIT_PAGE: i64 = 1000;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Manage who may sign in to the review pages
    #[command(subcommand)]
    Users(Users),
    /// Manage API tokens
    #[command(subcommand)]
    Tokens(Tokens),
    /// Print the audit log, newest first
    Audit(Audit),
}

#[derive(clap::Subcommand)]
pub enum Users {
    /// Print the accounts
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Add an account, and print the one-time link that sets its password
    Add {
        name: String,
        /// viewer, reviewer or admin
        #[arg(long, value_parser = role)]
        role: Role,
    },
    /// Print a new one-time link, for a lost password
    Link { name: String },
    /// Change an account's role
    Role {
        name: String,
        /// viewer, reviewer or admin
        #[arg(value_parser = role)]
        role: Role,
    },
    /// End an account's sessions, and stop its tokens
    Disable { name: String },
    /// Let a disabled account sign in again
    Enable { name: String },
}

#[derive(clap::Subcommand)]
pub enum Tokens {
    /// Print the tokens, without their secrets
    List {
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Make a token, and print it this once
    Create {
        /// What it is for
        name: String,
        /// viewer, reviewer, admin or ingest
        #[arg(long, value_parser = role)]
        role: Role,
        /// The account that it acts as; a reviewer or admin token needs one
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
        /// How long it works [default: until it is revoked]
        #[arg(long)]
        days: Option<u16>,
    },
    /// Stop a token from working
    Revoke { id: String },
}

#[derive(clap::Args)]
pub struct Audit {
    /// Only what this account did
    #[arg(long, value_name = "NAME")]
    actor: Option<String>,
    /// Only this action, such as approved_task
    #[arg(long)]
    action: Option<Act>,
    /// Only what was done to this task, case or account
    #[arg(long, value_name = "ID")]
    target: Option<String>,
    /// With json, one entry a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Who the audit log names for what is done at the command line. It is no account's name, which has no spaces.
pub fn operator() -> String {
    match ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok()) {
        Some(user) => format!("command line ({user})"),
        None => "command line".into(),
    }
}

pub async fn run(command: Command, context: &Context) -> anyhow::Result<ExitCode> {
    let store = context.store().await?;
    match command {
        Command::Users(command) => users(command, store, &context.config.web).await?,
        Command::Tokens(command) => tokens(command, store).await?,
        Command::Audit(args) => audit(args, store).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn users(command: Users, store: &Store, settings: &pawl_web::Settings) -> anyhow::Result<()> {
    let by = operator();
    let (name, role, disabled) = match command {
        Users::List { format: Format::Json } => return output::print_json(&store.accounts().await?),
        Users::List { .. } => {
            return store.accounts().await?.into_iter().try_for_each(|account| {
                let state = if account.disabled { "  (disabled)" } else { "" };
                output::print(format_args!("{:<9} {}{state}", account.role, account.name))
            });
        }
        Users::Add { name, role } => {
            return output::print(accounts::add(store, settings, &name, role, &by).await?.link);
        }
        Users::Link { name } => {
            return output::print(accounts::invite(store, settings, &name, &by).await?.link);
        }
        Users::Role { name, role } => (name, Some(role), None),
        Users::Disable { name } => (name, None, Some(true)),
        Users::Enable { name } => (name, None, Some(false)),
    };
    Ok(accounts::change(store, &name, AccountChange { role, disabled }, &by).await?)
}

async fn tokens(command: Tokens, store: &Store) -> anyhow::Result<()> {
    match command {
        Tokens::List { format: Format::Json } => output::print_json(&store.tokens().await?),
        Tokens::List { .. } => store.tokens().await?.into_iter().try_for_each(|token| {
            let day = |time: Option<DateTime<Utc>>| {
                time.map_or("never".into(), |time| time.date_naive().to_string())
            };
            let (owner, used, expires) = (
                token.owner.as_deref().unwrap_or("a service"),
                day(token.last_used_at),
                day(token.expires_at),
            );
            output::print(format_args!(
                "{}  {:<9} {} ({owner}; last used {used}; expires {expires})",
                token.id, token.role, token.name
            ))
        }),
        Tokens::Create { name, role, owner, days } => output::print(
            accounts::create_token(store, &TokenRequest { name, role, owner, days }, &operator())
                .await?
                .token,
        ),
        Tokens::Revoke { id } => Ok(store.revoke_token(&id, None, &operator()).await?),
    }
}

async fn audit(Audit { actor, action, target, format }: Audit, store: &Store) -> anyhow::Result<()> {
    let mut filter = AuditFilter { actor, action, target, before: None };
    let mut output = Output::new();
    loop {
        let entries = store.audit_entries(&filter, AUDIT_PAGE).await?;
        let Some(last) = entries.last() else { return output.finish() };
        filter.before = Some(last.id);
        for entry in entries {
            if format == Format::Json {
                output.json_line(&entry)?;
                continue;
            }
            let (at, deed) = (entry.at.format("%Y-%m-%d %H:%M:%SZ"), entry.deed);
            // A case's id comes from outside, and must not steer the terminal.
            let line = format!("{at}  {}  {}  {}  {}", deed.actor, deed.action, deed.target, deed.detail);
            output.line(line.replace(char::is_control, " ").trim_end())?;
        }
    }
}

fn role(text: &str) -> Result<Role, &'static str> {
    text.parse().map_err(|_| "expected viewer, reviewer, admin or ingest")
}
