//! What the machine can do with no broker in the way.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    os::unix::fs::FileExt,
    path::Path,
    thread,
    time::Instant,
};

use crate::{
    Figures,
    background::percentiles,
    failure::Result,
    producer::{SMALL_RECORD_BYTES, payload},
};

const BLOCK_BYTES: usize = 4096;
const WRITE_MIB: u64 = 8;
const SYNCS: u64 = 2000;
const ROUND_TRIPS: u64 = 20_000;

pub fn measure(directory: &Path, mib: u64) -> Result<Figures> {
    let file = unnamed_file(directory)?;
    let size = (WRITE_MIB << 20) as usize;
    let unaligned = payload(size + BLOCK_BYTES);
    let bytes = &unaligned[unaligned.as_ptr().align_offset(BLOCK_BYTES)..][..size];
    let write = |bytes: &[u8], number: u64| {
        file.write_all_at(bytes, number * bytes.len() as u64)?;
        file.sync_data()
    };

    let writes = mib.div_ceil(WRITE_MIB);
    let started = Instant::now();
    (0..writes).try_for_each(|number| write(bytes, number))?;
    let mib_per_s = (writes * WRITE_MIB) as f64 / started.elapsed().as_secs_f64();
    // Over blocks that exist, so that no metadata has to be synced.
    let sync_ms = median_ms(SYNCS, |number| write(&bytes[..BLOCK_BYTES], number))?;
    Ok(Figures::from([("mib_per_s", mib_per_s), ("sync_ms", sync_ms), ("round_trip_ms", round_trip_ms()?)]))
}

fn unnamed_file(directory: &Path) -> io::Result<File> {
    let path = directory.join("ceiling");
    let file = File::create_new(&path)?;
    fs::remove_file(path)?;
    // The page cache would be the limit, and not the disk.
    #[cfg(target_os = "linux")]
    rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::DIRECT)?;
    Ok(file)
}

fn round_trip_ms() -> Result<f64> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut near = TcpStream::connect(listener.local_addr()?)?;
    let (far, _) = listener.accept()?;
    near.set_nodelay(true)?;
    far.set_nodelay(true)?;
    thread::spawn(move || io::copy(&mut &far, &mut &far));
    let mut message = [0; SMALL_RECORD_BYTES];
    median_ms(ROUND_TRIPS, |_| {
        near.write_all(&message)?;
        near.read_exact(&mut message)
    })
}

fn median_ms(count: u64, mut step: impl FnMut(u64) -> io::Result<()>) -> Result<f64> {
    let took = (0..count).map(|number| {
        let started = Instant::now();
        step(number).map(|()| started.elapsed())
    });
    Ok(percentiles(took.collect::<io::Result<_>>()?)?["p50_ms"])
}
