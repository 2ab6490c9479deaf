//! Strongly connected components (Tarjan, 1972), without recursion: graphs can be as deep as they are large.

use rustc_hash::FxHashMap;

/// The components that `roots` reach, each before all those that it leads to. A component starts with the node by
/// which it was entered. Where that leaves a choice, what is tried last comes first.
pub(crate) fn strongly_connected<I: IntoIterator<Item = u32>>(
    roots: I,
    successors: impl Fn(u32) -> I,
) -> Vec<Vec<u32>> {
    const DONE: usize = usize::MAX;
    // For a node on `open`, its position there.
    let mut positions: FxHashMap<u32, usize> = FxHashMap::default();
    let mut open: Vec<u32> = Vec::new();
    let mut components = Vec::new();
    // The position of each node on the search path, the lowest position that it reaches, and its untried successors.
    let mut path = vec![(DONE, DONE, roots.into_iter())];
    while let Some((position, lowest, untried)) = path.last_mut() {
        if let Some(next) = untried.next() {
            if let Some(&seen) = positions.get(&next) {
                *lowest = seen.min(*lowest);
            } else {
                positions.insert(next, open.len());
                path.push((open.len(), open.len(), successors(next).into_iter()));
                open.push(next);
            }
            continue;
        }
        let (position, lowest) = (*position, *lowest);
        path.pop();
        let Some((_, parent_lowest, _)) = path.last_mut() else { break };
        if lowest == position {
            let component = open.split_off(position);
            positions.extend(component.iter().map(|&node| (node, DONE)));
            components.push(component);
        } else {
            *parent_lowest = lowest.min(*parent_lowest);
        }
    }
    components.reverse();
    components
}
