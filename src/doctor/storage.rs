//! The data folder and the store.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use super::{Area, Finding};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::BodyFiles;
use crate::store::{self, FILE_NAME, SCHEMA_VERSION};
use crate::{config, platform};

const HEALTHY: &str = "ok";

/// Returns the store's health and its format. One that is yet to be created is healthy.
pub fn check(context: &Context, findings: &mut Vec<Finding>) -> (String, u32) {
    let mut version = SCHEMA_VERSION;
    let checked = context.settings.data_dir().and_then(|folder| {
        check_permissions(context, folder, findings);
        if folder.join(FILE_NAME).exists() {
            check_store(folder, &mut version, findings)
        } else {
            Ok(())
        }
    });
    let health = checked
        .as_ref()
        .map_or_else(|error| error.message.clone(), |()| HEALTHY.into());
    findings.extend(checked.err().map(|error| Area::Store.error(error)));
    (health, version)
}

fn check_permissions(context: &Context, folder: &Path, findings: &mut Vec<Finding>) {
    // Asking for a folder that is not there would create it.
    if folder.symlink_metadata().is_ok() {
        findings.extend(
            context
                .data_dir()
                .err()
                .map(|error| Area::Permissions.error(error)),
        );
    }
    let store = folder.join(FILE_NAME);
    for path in [folder, &store] {
        if path
            .metadata()
            .is_ok_and(|metadata| metadata.permissions().readonly())
        {
            let path = path.display();
            findings.push(Area::Permissions.error(Error::new(
                format!("{path} is read-only"),
                format!("run `chmod u+w {path}`"),
            )));
        }
    }
    for path in config::user_file(&context.env).into_iter().chain([store]) {
        if path
            .metadata()
            .is_ok_and(|metadata| platform::is_open_to_others(&metadata))
        {
            let path = path.display();
            findings.push(Area::Permissions.warning(
                format!("{path} is open to other users"),
                format!("run `chmod 600 {path}`"),
            ));
        }
    }
}

fn check_store(folder: &Path, version: &mut u32, findings: &mut Vec<Finding>) -> Result<()> {
    let file = folder.join(FILE_NAME);
    // A read-only connection would leave SQLite's side files behind.
    let database = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    database.busy_timeout(Duration::from_secs(2))?;
    database.pragma_update(None, "query_only", true)?;
    *version = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    store::supported_version(&database)?;
    match database.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
        verdict if verdict != HEALTHY => Err(store::damaged(verdict.replace('\n', " "))),
        _ if *version == 0 => Ok(()),
        _ => {
            let files = BodyFiles::of(folder, &database)?;
            findings.extend(files.of_other_stores().map(|other| {
                Area::Store.warning(
                    format!(
                        "{} holds unmasked text of an earlier store",
                        other.display()
                    ),
                    "delete it, or move it to where that cb.db is now",
                )
            }));
            files.check(&database, 0..=i64::MAX)
        }
    }
}
