//! The wire format: the payload's length, the route, and the payload.

/// Two big-endian numbers of four bytes each.
pub(super) const HEADER: usize = 8;

/// The payload's length and the route, once both are there.
#[inline]
fn header(bytes: &[u8]) -> Option<(u32, u32)> {
    let both = u64::from_be_bytes(*bytes.first_chunk()?);
    Some(((both >> 32) as u32, both as u32))
}

/// The whole frames that `bytes` begins with, each as its route and all its bytes.
#[inline]
pub(super) fn split(mut bytes: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        let (length, route) = header(bytes)?;
        Some((route, bytes.split_off(..HEADER.saturating_add(length as usize))?))
    })
}

pub(super) fn append(bytes: &mut Vec<u8>, route: u32, payload: &[u8]) {
    let length = u32::try_from(payload.len()).expect("it has been checked against the limit");
    bytes.extend_from_slice(&length.to_be_bytes());
    bytes.extend_from_slice(&route.to_be_bytes());
    bytes.extend_from_slice(payload);
}

/// Makes whole frames of a stream that is cut anywhere. It takes memory as bytes arrive, and not
/// when a length does.
#[derive(Default)]
pub(super) struct Assembler {
    /// It begins where a frame does.
    partial: Vec<u8>,
}

impl Assembler {
    /// Returns the frames that are now whole, up to one that is too long, and how many they are.
    pub(super) fn push(&mut self, bytes: Vec<u8>, limit: u32) -> (Vec<u8>, u64) {
        if self.partial.is_empty() {
            self.partial = bytes;
        } else {
            self.partial.extend_from_slice(&bytes);
        }
        let fitting =
            split(&self.partial).take_while(|(_, it)| it.len() - HEADER <= limit as usize);
        let (end, frames) =
            fitting.fold((0, 0), |(end, count), (_, it)| (end + it.len(), count + 1));
        if frames == 0 {
            return (Vec::new(), 0);
        }
        let rest = self.partial.split_off(end);
        let mut whole = std::mem::replace(&mut self.partial, rest);
        // A queue counts lengths, so they must be what it takes in memory.
        whole.shrink_to_fit();
        (whole, frames)
    }

    /// The length of the next payload.
    pub(super) fn announced(&self) -> Option<u32> {
        header(&self.partial).map(|(length, _)| length)
    }

    /// How much there is of the next frame.
    pub(super) fn partial_bytes(&self) -> usize {
        self.partial.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream(lengths: &[usize]) -> Vec<u8> {
        let mut bytes = Vec::new();
        lengths.iter().for_each(|length| append(&mut bytes, 7, &vec![*length as u8; *length]));
        bytes
    }

    #[test]
    fn any_two_cuts_give_the_same_frames() {
        let bytes = stream(&[0, 5, 1, 12]);
        for (first, second) in (0..bytes.len()).flat_map(|a| (a..bytes.len()).map(move |b| (a, b)))
        {
            let (mut assembler, mut all, mut count) = (Assembler::default(), Vec::new(), 0);
            for piece in [&bytes[..first], &bytes[first..second], &bytes[second..]] {
                let (whole, frames) = assembler.push(piece.into(), 12);
                assert_eq!(split(&whole).map(|(_, it)| it.len()).sum::<usize>(), whole.len());
                all.extend(whole);
                count += frames;
            }
            assert_eq!((&all, count, assembler.partial_bytes()), (&bytes, 4, 0));
        }
    }

    #[test]
    fn frames_end_before_one_that_is_too_long() {
        let mut assembler = Assembler::default();
        assert_eq!(assembler.push(stream(&[4, 5, 4]), 4), (stream(&[4]), 1));
        assert_eq!(assembler.announced(), Some(5));
    }
}
