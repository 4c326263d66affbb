//! The CRC-32C of a batch, and what follows from it when other bytes take the place of the header.

use super::{BatchError, BatchHeader, HEADER_BYTES};

/// The checksum covers everything from the attributes on.
const COVERED_FROM: usize = 21;
/// Castagnoli's, bit-reversed like every polynomial here: the top bit is x^0.
const POLYNOMIAL: u32 = 0x82f6_3b78;

/// `batch` is a whole batch, so at least a header long.
pub(super) fn compute(batch: &[u8]) -> u32 {
    crc_fast::crc32_iscsi(&batch[COVERED_FROM..])
}

pub(super) fn verify(header: &BatchHeader, batch: &[u8]) -> Result<(), BatchError> {
    match compute(batch) {
        actual if actual == header.crc => Ok(()),
        actual => Err(BatchError::WrongChecksum { declared: header.crc, actual }),
    }
}

/// The checksum of `old`'s batch under the header `new`, without reading the records again.
pub(super) fn mend(old: &BatchHeader, new: &BatchHeader) -> u32 {
    old.checksum_of_records_after(&new.to_bytes()[COVERED_FROM..])
}

impl BatchHeader {
    /// The CRC-32C of `prefix` and then this batch's records, which are not read. The batch must match its checksum.
    ///
    /// A CRC is linear: the checksums of two strings that end alike differ by the difference of their beginnings',
    /// multiplied by x for each bit that follows.
    pub fn checksum_of_records_after(&self, prefix: &[u8]) -> u32 {
        let mut difference = compute(&self.to_bytes()) ^ crc_fast::crc32_iscsi(prefix);
        let body_bytes = self.total_bytes() - HEADER_BYTES;
        for (bit, &factor) in SKIP_FACTORS.iter().enumerate() {
            if body_bytes >> bit & 1 == 1 {
                difference = multiply(difference, factor);
            }
        }
        self.crc ^ difference
    }
}

/// Entry `n` is x^(8 * 2^n), which carries a checksum past 2^n bytes.
const SKIP_FACTORS: [u32; 31] = {
    let mut factors = [1 << (31 - 8); 31];
    let mut n = 1;
    while n < factors.len() {
        factors[n] = multiply(factors[n - 1], factors[n - 1]);
        n += 1;
    }
    factors
};

const fn multiply(mut left: u32, mut right: u32) -> u32 {
    let mut product = 0;
    while left != 0 {
        product ^= right * (left >> 31);
        left <<= 1;
        right = (right >> 1) ^ (POLYNOMIAL * (right & 1));
    }
    product
}
