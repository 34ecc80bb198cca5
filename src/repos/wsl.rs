//! Paths written on one side of WSL and read on the other.

use std::path::PathBuf;

use crate::env::Env;
use crate::platform;

/// The system that reads a path.
#[derive(Debug, Clone, Copy)]
pub struct Side<'a> {
    system: System<'a>,
    /// Where WSL mounts Windows drives.
    drives: &'a str,
    /// Where WSL mounts other distributions.
    distros: &'a str,
}

#[derive(Debug, Clone, Copy)]
enum System<'a> {
    Windows,
    Wsl { distro: &'a str },
    Other,
}

impl<'a> Side<'a> {
    pub fn of(env: &'a Env) -> Self {
        Self::new(env, platform::IS_WINDOWS)
    }

    fn new(env: &'a Env, is_windows: bool) -> Self {
        let mount = |name, default| env.var(name).unwrap_or(default).trim_end_matches('/');
        // Agents pass few variables to their servers, so a mount point alone also means WSL.
        let is_wsl = ["WSL_DISTRO_NAME", "WSL_DRIVES_ROOT", "WSL_DISTROS_ROOT"]
            .iter()
            .any(|name| env.var(name).is_some());
        let distro = env.var("WSL_DISTRO_NAME").unwrap_or_default();
        Self {
            system: match (is_windows, is_wsl) {
                (true, _) => System::Windows,
                (false, true) => System::Wsl { distro },
                (false, false) => System::Other,
            },
            drives: mount("WSL_DRIVES_ROOT", "/mnt"),
            distros: mount("WSL_DISTROS_ROOT", "/mnt/wsl"),
        }
    }

    /// Returns a path as this side spells it. One that has no spelling here stays as it is.
    pub fn local(&self, path: &str) -> PathBuf {
        let translated = match self.system {
            System::Windows => self.on_windows(path),
            System::Wsl { distro } => self.inside_wsl(path, distro),
            System::Other => None,
        };
        translated.map_or_else(|| path.into(), PathBuf::from)
    }

    fn on_windows(&self, path: &str) -> Option<String> {
        let (letter, rest) = first_part(path.strip_prefix(self.drives)?.strip_prefix('/')?);
        is_drive_letter(letter)
            .then(|| format!(r"{}:\{}", letter.to_uppercase(), rest.replace('/', r"\")))
    }

    fn inside_wsl(&self, path: &str, own_distro: &str) -> Option<String> {
        let translated = if let Some((letter, rest)) = on_drive(path) {
            format!("{}/{}/{rest}", self.drives, letter.to_lowercase())
        } else {
            match in_distro(path)? {
                (distro, rest) if distro.eq_ignore_ascii_case(own_distro) => format!("/{rest}"),
                (distro, rest) => format!("{}/{distro}/{rest}", self.distros),
            }
        };
        Some(translated.replace('\\', "/"))
    }
}

/// Tells whether a path is absolute on either side.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.starts_with(r"\\") || on_drive(path).is_some()
}

/// Splits `C:\x` into `C` and `x`.
fn on_drive(path: &str) -> Option<(&str, &str)> {
    let (letter, rest) = path.split_once(':')?;
    is_drive_letter(letter).then_some((letter, rest.strip_prefix(['/', '\\'])?))
}

/// Splits `\\wsl$\Debian\x` into `Debian` and `x`.
fn in_distro(path: &str) -> Option<(&str, &str)> {
    let (host, rest) = first_part(path.strip_prefix(r"\\").or(path.strip_prefix("//"))?);
    let is_wsl = host.eq_ignore_ascii_case("wsl$") || host.eq_ignore_ascii_case("wsl.localhost");
    (is_wsl && !rest.is_empty()).then(|| first_part(rest))
}

fn first_part(path: &str) -> (&str, &str) {
    path.split_once(['/', '\\']).unwrap_or((path, ""))
}

fn is_drive_letter(text: &str) -> bool {
    matches!(text.as_bytes(), [letter] if letter.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_reads(is_windows: bool, vars: &[(&str, &str)], cases: &[(&str, &str)]) {
        let env = Env::new(vars.iter().copied(), PathBuf::new());
        for (written, read) in cases {
            let local = Side::new(&env, is_windows).local(written);
            assert_eq!(local.to_str(), Some(*read), "{written}");
        }
    }

    #[test]
    fn wsl_reads_windows_paths() {
        let cases = [
            (r"C:\src\my café", "/mnt/c/src/my café"),
            ("d:/src", "/mnt/d/src"),
            (r"\\wsl$\Ubuntu\home\api", "/home/api"),
            (r"\\WSL.localhost\ubuntu\home\api", "/home/api"),
            ("//wsl$/Debian/srv", "/mnt/wsl/Debian/srv"),
            (r"\\server\share", r"\\server\share"),
            ("/mnt/c/src", "/mnt/c/src"),
            ("../api", "../api"),
        ];
        assert_reads(false, &[("WSL_DISTRO_NAME", "Ubuntu")], &cases);
        let mounts = [("WSL_DRIVES_ROOT", "/"), ("WSL_DISTROS_ROOT", "/others/")];
        let cases = [(r"C:\x", "/c/x"), (r"\\wsl$\Arch\x", "/others/Arch/x")];
        assert_reads(false, &mounts, &cases);
    }

    #[test]
    fn windows_reads_mounted_drives() {
        let cases = [
            ("/mnt/c/src/api", r"C:\src\api"),
            ("/mnt/d", r"D:\"),
            ("/mnt/data/api", "/mnt/data/api"),
            (r"\\wsl$\Ubuntu\x", r"\\wsl$\Ubuntu\x"),
        ];
        assert_reads(true, &[], &cases);
    }

    #[test]
    fn other_systems_translate_nothing() {
        assert_reads(false, &[], &[(r"C:\x", r"C:\x"), ("/mnt/c/x", "/mnt/c/x")]);
    }

    #[test]
    fn absolute_means_on_either_side() {
        assert_eq!(["/x", r"C:\x", r"\\wsl$\D"].map(is_absolute), [true; 3]);
        assert_eq!(["x", "C:x", r"..\x", ""].map(is_absolute), [false; 4]);
    }
}
