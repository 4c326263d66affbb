//! Sends a request without each right that it needs, and then with exactly those.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use wire::Request;
use wire::messages::api_versions::ApiVersionsRequest;

use crate::access::*;

/// What a request is about. All of it exists.
pub struct Subjects {
    pub partition: Partition,
    pub topic: String,
    pub member: Member,
    pub group: String,
    pub transactor: Transactor,
}

pub struct Walk {
    scene: Scene,
    advertised: BTreeMap<i16, RangeInclusive<i16>>,
    visited: BTreeSet<i16>,
    faults: Vec<String>,
}

impl Walk {
    pub fn start() -> Self {
        let scene = Scene::start();
        let apis = scene.root.at::<ApiVersionsRequest>(0).call(&ApiVersionsRequest::default()).api_keys;
        let advertised = apis.iter().map(|api| (api.api_key, api.min_version..=api.max_version)).collect();
        Self { scene, advertised, visited: BTreeSet::new(), faults: Vec::new() }
    }

    /// For a request that is refused with the code of the resource.
    #[track_caller]
    pub fn refuses<R: Request>(&mut self, needs: &[(Operation, Kind)], request: impl Fn(&Subjects) -> R) {
        self.visit(needs, request, |_, response, lacking| {
            let response = format!("{response:?}");
            let code = match lacking {
                None => return !response.contains("AUTHORIZATION_FAILED"),
                Some(Topic) => "TOPIC",
                Some(Group) => "GROUP",
                Some(Cluster) => "CLUSTER",
                Some(TransactionalId) => "TRANSACTIONAL_ID",
            };
            response.contains(&format!("{code}_AUTHORIZATION_FAILED"))
        });
    }

    /// For a request whose response only lacks what the caller may not see.
    #[track_caller]
    pub fn hides<R: Request>(
        &mut self,
        needs: &[(Operation, Kind)],
        request: impl Fn(&Subjects) -> R,
        shows: impl Fn(&Subjects, &R::Response) -> bool,
    ) {
        self.visit(needs, request, |subjects, response, lacking| shows(subjects, response) == lacking.is_none());
    }

    #[track_caller]
    fn visit<R: Request>(
        &mut self,
        needs: &[(Operation, Kind)],
        request: impl Fn(&Subjects) -> R,
        is_right: impl Fn(&Subjects, &R::Response, Option<Kind>) -> bool,
    ) {
        assert!(!needs.is_empty(), "{} must check something", R::NAME);
        self.visited.insert(R::KEY);
        let (scene, subjects) = (&self.scene, self.subjects());
        let acl = |(operation, kind)| match kind {
            Group => scene.allow(operation, kind, &subjects.group),
            TransactionalId => scene.allow(operation, kind, &subjects.transactor.name),
            Topic | Cluster => scene.allow(operation, kind, &subjects.topic),
        };
        for lacking in (0..needs.len()).map(Some).chain([None]) {
            // The right to describe must not pass for a stronger one.
            let granted = needs.iter().enumerate().filter_map(|(position, &(operation, kind))| match operation {
                _ if Some(position) != lacking => Some((operation, kind)),
                Describe => None,
                _ => Some((Describe, kind)),
            });
            scene.grant(&Vec::from_iter(granted.map(acl)));
            let lacking = lacking.map(|position| needs[position]);
            for version in R::VERSIONS.filter(|version| self.advertised[&R::KEY].contains(version)) {
                let response = scene.user.at::<R>(version).call(&request(&subjects));
                if !is_right(&subjects, &response, lacking.map(|(_, kind)| kind)) {
                    self.faults.push(format!("{} v{version}, lacking {lacking:?}, gave {response:?}", R::NAME));
                }
            }
        }
    }

    fn subjects(&self) -> Subjects {
        let root = &self.scene.root;
        let (partition, member) = (root.partition(), root.new_group());
        root.commit_offset(&member, &partition, 0).unwrap();
        let (topic, group) = (partition.topic.clone(), member.group.clone());
        Subjects { partition, topic, member, group, transactor: root.transactor(Protocol::First) }
    }

    #[track_caller]
    pub fn assert_complete(self, open_to_all: &[i16]) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
        let unvisited = self.advertised.keys().filter(|key| !self.visited.contains(key) && !open_to_all.contains(key));
        if matches!(self.scene.root, Broker::Semel(_)) {
            assert_eq!(
                Vec::from_iter(unvisited),
                [&0; 0],
                "these APIs are served, and this test must say what they check"
            );
        }
    }
}
