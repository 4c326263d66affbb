//! What can be done to a resource.

use std::ops::{BitAnd, BitOr, Sub};

use serde::{Deserialize, Serialize};

/// Numbered as in Kafka's protocol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[repr(i8)]
pub enum Operation {
    /// Only in an ACL, where it stands for all the others.
    All = 2,
    Read,
    Write,
    Create,
    Delete,
    Alter,
    Describe,
    ClusterAction,
    DescribeConfigs,
    AlterConfigs,
    IdempotentWrite,
    CreateTokens,
    DescribeTokens,
    TwoPhaseCommit,
}

use Operation::*;

impl Operation {
    pub const EVERY: [Self; 14] = [
        All,
        Read,
        Write,
        Create,
        Delete,
        Alter,
        Describe,
        ClusterAction,
        DescribeConfigs,
        AlterConfigs,
        IdempotentWrite,
        CreateTokens,
        DescribeTokens,
        TwoPhaseCommit,
    ];

    pub fn from_code(code: i8) -> Option<Self> {
        Self::EVERY.into_iter().find(|known| *known as i8 == code)
    }

    /// What an ACL that allows this allows.
    pub(super) fn allowing(self) -> Operations {
        match self {
            Read | Write | Delete | Alter => Operations::of(&[self, Describe]),
            AlterConfigs => Operations::of(&[self, DescribeConfigs]),
            _ => self.denying(),
        }
    }

    /// What an ACL that denies this denies.
    pub(super) fn denying(self) -> Operations {
        if self == All { Operations::EVERY } else { Operations::of(&[self]) }
    }
}

/// A set of operations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Operations(u16);

impl Operations {
    pub const NONE: Self = Self(0);
    pub const EVERY: Self = Self::of(&Operation::EVERY);

    pub const fn of(mut operations: &[Operation]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = operations {
            (bits, operations) = (bits | 1 << *first as i8, rest);
        }
        Self(bits)
    }

    pub fn contains(self, operation: Operation) -> bool {
        self & Self::of(&[operation]) != Self::NONE
    }

    /// As in the `authorized_operations` of a response.
    pub fn bit_field(self) -> i32 {
        self.0.into()
    }
}

impl BitOr for Operations {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Operations {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Operations {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
