//! Loopback ports that stay the same from one start to the next.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;

use anyhow::{Context, Result};
use tokio::net::TcpSocket;

use crate::files::{read, write_private};
use crate::folder::Folder;

/// This is below the ranges that Linux and macOS give to outgoing connections, which could take a port at any moment.
const RANGE: Range<u16> = 12_000..30_000;
const ATTEMPTS: usize = 1_000;

/// A TCP port that was free, and that no other sandbox picks while this exists.
///
/// Sandboxes tell each other by holding the UDP port of the same number. That works across users, leaves the TCP
/// port for the program to bind, and ends with the process.
pub struct Port {
    pub number: u16,
    _reservation: UdpSocket,
}

impl Port {
    /// Reserves the port that `name` had in this folder last time, or another if that one is taken.
    pub fn reserve(folder: &Folder, name: &str) -> Result<Port> {
        let file = folder.private("ports")?.join(name);
        let remembered = read(&file).ok().and_then(|text| text.trim().parse().ok());
        let others = std::iter::repeat_with(|| rand::random_range(RANGE)).take(ATTEMPTS);
        let port = remembered.into_iter().chain(others).find_map(|number| Port::take(number).ok());
        let port = port.with_context(|| format!("found no free port on 127.0.0.1 for {name} in {RANGE:?}"))?;
        if remembered != Some(port.number) {
            write_private(&file, &format!("{}\n", port.number))?;
        }
        Ok(port)
    }

    pub fn https_url(&self) -> String {
        format!("https://127.0.0.1:{}", self.number)
    }

    fn take(number: u16) -> std::io::Result<Port> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
        let reservation = UdpSocket::bind(address)?;
        let probe = TcpSocket::new_v4()?;
        probe.set_reuseaddr(true)?;
        probe.bind(address)?;
        Ok(Port { number, _reservation: reservation })
    }
}
