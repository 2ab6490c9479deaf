//! The address space, through its public face.

use std::collections::BTreeMap;
use std::process::Command;

use softwarp_memory::*;

const MIB: u64 = 1 << 20;

fn bytes_at(space: &AddressSpace, address: u64, count: usize) -> Vec<u8> {
    let mut bytes = vec![0xee; count];
    space.read(address, &mut bytes).unwrap();
    bytes
}

/// How much of a range has memory behind it.
fn resident(address: u64, bytes: u64) -> u64 {
    // SAFETY: sysconf has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let mut pages = vec![0u8; bytes.div_ceil(page) as usize];
    // SAFETY: `pages` has a byte for each page asked about.
    assert_eq!(unsafe { libc::mincore((address & !DEVICE_BIT) as _, bytes as usize, pages.as_mut_ptr()) }, 0);
    pages.iter().filter(|&&state| state & 1 == 1).count() as u64 * page
}

/// The permissions and flags of the mapping that holds `address`.
fn mapping(address: u64) -> String {
    let maps = std::fs::read_to_string("/proc/self/smaps").unwrap();
    let holds = |line: &str| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        Some((u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?).contains(&address))
    };
    let mut lines = maps.lines().skip_while(|line| holds(line) != Some(true));
    let permissions = lines.next().unwrap().split(' ').nth(1).unwrap();
    format!("{permissions} {}", lines.find(|line| line.starts_with("VmFlags")).unwrap())
}

#[test]
fn the_host_can_touch_pinned_and_managed_memory_only() {
    let space = AddressSpace::new().unwrap();
    for kind in [Kind::Device, Kind::Constant, Kind::Heap, Kind::Pinned, Kind::Managed] {
        let address = space.allocate(kind, 100).unwrap();
        assert_eq!(address % ALIGNMENT, 0);
        assert_eq!(mapping(address).starts_with("rw"), kind.is_host_accessible());
        assert_eq!(space.is_device_address(address), !kind.is_host_accessible());
        assert_eq!(space.constant_region().contains(&address), kind == Kind::Constant);
        assert_eq!(space.resolve(address + 96, 4), Some(((address & !DEVICE_BIT) + 96) as *mut u8));
        assert_eq!(space.lookup(address + 99), Some(Allocation { address, bytes: 100, kind }));
        assert_eq!((space.lookup(address + 100), space.lookup(address ^ DEVICE_BIT)), (None, None));
        assert_eq!(space.nearest_below(address + 200).map(|below| below.address), Some(address));
    }
    assert!(!space.is_device_address(&raw const space as u64));
}

#[test]
fn the_window_follows_the_live_allocations() {
    let space = AddressSpace::new().unwrap();
    assert_eq!(space.window().len, 0);
    let small = space.allocate(Kind::Device, 1).unwrap();
    assert_eq!(space.window(), Window { start: (small & !DEVICE_BIT) - 2 * MIB, len: 4 * MIB });
    let large = space.allocate(Kind::Device, 5 * MIB).unwrap();
    let constant = space.allocate_aligned(Kind::Constant, 4, 4096).unwrap();
    assert_eq!((large - small, space.window().len, constant % 4096), (2 * MIB, 10 * MIB, 0));
    space.free(large).unwrap();
    assert_eq!(space.resolve(large, 1), None);
    assert!(space.resolve(small + 2 * MIB - 4, 4).is_some());
    for (address, bytes) in
        [(small + 2 * MIB - 4, 8), (small - 2 * MIB - 1, 4), (0, 4), (u64::MAX, 4), (small, u64::MAX)]
    {
        assert_eq!(space.resolve(address, bytes), None);
        assert_eq!(space.span(address, bytes).unwrap_err(), MemoryError::OutOfRange { address, bytes });
    }
}

#[test]
fn a_full_arena_still_has_its_slack() {
    let space = AddressSpace::with_capacity(64 * MIB).unwrap();
    space.allocate(Kind::Device, space.capacity()).unwrap();
    assert_eq!(space.allocate(Kind::Pinned, 1), Err(MemoryError::OutOfMemory { bytes: 1 }));
    while space.allocate(Kind::Constant, 64 << 10).is_ok() {}
    let Window { start, len } = space.window();
    for address in [start - SLACK_BYTES, start + len + SLACK_BYTES - 1] {
        assert!(mapping(address).starts_with("rw"));
        assert!(space.owns(address));
    }
}

#[test]
fn bad_requests_are_errors() {
    let space = AddressSpace::new().unwrap();
    for bytes in [u64::MAX, u64::MAX - 511, 1 << 40] {
        assert_eq!(space.allocate(Kind::Device, bytes), Err(MemoryError::OutOfMemory { bytes }));
    }
    let address = space.allocate(Kind::Device, 1024).unwrap();
    assert_eq!(space.free(address + 512), Err(MemoryError::NotAllocated { address: address + 512 }));
    assert!(space.free(address).is_ok());
    assert_eq!(space.free(address), Err(MemoryError::NotAllocated { address }));
}

#[test]
fn copies_and_fills() {
    let space = AddressSpace::new().unwrap();
    let address = space.allocate(Kind::Device, 20_000).unwrap();
    space.fill(address, 10_001, &[1, 2, 3]).unwrap();
    assert_eq!(bytes_at(&space, address + 9997, 5), [2, 3, 1, 2, 0]);
    space.write(address, &[9, 8, 7, 6]).unwrap();
    space.copy(address + 1, address, 4).unwrap();
    space.fill(address + 5, 2, &[4, 4]).unwrap();
    assert_eq!(bytes_at(&space, address, 8), [9, 9, 8, 7, 6, 4, 4, 2]);
}

#[test]
fn registered_memory_is_reachable_to_the_byte() {
    let space = AddressSpace::new().unwrap();
    let mut host = [5u8; 100];
    // SAFETY: `host` outlives its registration, and is not used meanwhile.
    let all = unsafe { Span::of_host(host.as_mut_ptr(), 100) };
    let address = all.host_address() + 10;
    space.register(all.part(10, 50).unwrap()).unwrap();
    for (offset, bytes) in [(0, 11), (59, 1), (0, 100)] {
        assert!(matches!(space.register(all.part(offset, bytes).unwrap()), Err(MemoryError::Overlap { .. })));
    }
    assert_eq!(space.lookup(address + 49), Some(Allocation { address, bytes: 50, kind: Kind::Registered }));
    assert_eq!(space.resolve(address + 46, 4), Some((address + 46) as *mut u8));
    assert_eq!((space.resolve(address + 47, 4), space.resolve(address - 1, 1)), (None, None));
    space.write(address, &[7]).unwrap();
    assert!(space.free(address).is_err());
    space.unregister(address).unwrap();
    assert_eq!(space.resolve(address, 1), None);
    assert_eq!(host[9..12], [5, 7, 5]);

    let pinned = space.allocate(Kind::Pinned, 64).unwrap();
    assert!(matches!(space.register(space.span(pinned, 64).unwrap()), Err(MemoryError::Overlap { .. })));
}

#[test]
fn pages_cost_nothing_until_touched_and_go_back_when_freed() {
    let space = AddressSpace::new().unwrap();
    let vast = space.allocate(Kind::Device, 2048 * MIB).unwrap();
    space.write(vast + 1000 * MIB, &[1]).unwrap();
    assert!((1..=64 << 10).contains(&resident(vast, 2048 * MIB)));
    space.free(vast).unwrap();
    assert_eq!(resident(vast, 2048 * MIB), 0);

    let many: Vec<_> = (0..600).map(|_| space.allocate(Kind::Device, 100_000).unwrap()).collect();
    for &address in &many {
        space.fill(address, 100_000, &[1]).unwrap();
    }
    assert!(resident(many[0], 64 * MIB) > 55 * MIB);
    many.iter().for_each(|&address| assert!(space.free(address).is_ok()));
    assert!(resident(many[0], 64 * MIB) <= 18 * MIB);
}

#[test]
fn only_middling_allocations_ask_for_huge_pages() {
    let space = AddressSpace::new().unwrap();
    let supported = std::path::Path::new("/sys/kernel/mm/transparent_hugepage").exists();
    for (bytes, huge) in [(3 * MIB, false), (4 * MIB, true), (1024 * MIB, true), (1025 * MIB, false)] {
        let address = space.allocate(Kind::Managed, bytes).unwrap();
        assert_eq!(mapping(address).contains(" hg"), huge && supported, "{bytes}");
        space.free(address).unwrap();
        assert!(!mapping(address).contains(" hg"));
    }
}

#[test]
fn random_allocations_are_disjoint_start_as_zeros_and_keep_their_contents() {
    let space = AddressSpace::with_capacity(4096 * MIB).unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let mut live = BTreeMap::new();
    for _ in 0..3000 {
        if live.len() < 60 && random.u8(..5) < 3 {
            let kind = [Kind::Device, Kind::Pinned, Kind::Constant][random.usize(..3)];
            let magnitude = random.u32(1..if kind == Kind::Constant { 17 } else { 24 });
            let (bytes, alignment) = (random.u64(1..1 << magnitude), 1 << random.u32(..14));
            let address = space.allocate_aligned(kind, bytes, alignment).unwrap();
            assert_eq!(address % alignment.max(ALIGNMENT), 0);
            let (host, mark) = (address & !DEVICE_BIT, random.u8(1..));
            assert!(live.range(..host + bytes).next_back().is_none_or(|(start, (_, bytes, _))| start + bytes <= host));
            for end in [address, address + bytes - 1].into_iter().take(bytes as usize) {
                assert_eq!(bytes_at(&space, end, 1), [0]);
                space.write(end, &[mark]).unwrap();
            }
            live.insert(host, (address, bytes, mark));
        } else if let Some(&host) = live.keys().nth(random.usize(..=live.len())) {
            let (address, bytes, mark) = live.remove(&host).unwrap();
            assert_eq!([bytes_at(&space, address, 1), bytes_at(&space, address + bytes - 1, 1)], [[mark]; 2]);
            space.free(address).unwrap();
        }
    }
    live.values().for_each(|&(address, ..)| assert!(space.free(address).is_ok()));
    assert_eq!(space.window().len, 0);
}

/// Runs `copies_and_fills` again, in a process that may have 2 GiB of addresses.
#[test]
fn works_under_a_limit_on_addresses() {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 2097152 && exec \"$0\" --exact copies_and_fills"]);
    let output = shell.arg(std::env::current_exe().unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}
