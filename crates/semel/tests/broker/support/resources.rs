//! The settings of any kind of resource.

use wire::messages::describe_configs::{
    DescribeConfigsRequest, DescribeConfigsResource, DescribeConfigsResourceResult,
};

use super::{Answer, Client, alteration_request, answer};

pub const TOPIC: i8 = 2;
pub const BROKER: i8 = 4;
pub const GROUP: i8 = 32;

impl Client {
    /// With synonyms and documentation.
    pub fn described(&self, resource_type: i8, name: &str) -> Answer<Vec<DescribeConfigsResourceResult>> {
        let resources =
            vec![DescribeConfigsResource { resource_type, resource_name: name.into(), configuration_keys: None }];
        let request = DescribeConfigsRequest { resources, include_synonyms: true, include_documentation: true };
        let result = self.call(&request).results.remove(0);
        answer(result.error_code, result.configs)
    }

    #[track_caller]
    pub fn setting_of(&self, node: i32, name: &str) -> String {
        let described = self.described(BROKER, &node.to_string()).unwrap();
        described.into_iter().find(|one| one.name == name).and_then(|one| one.value).expect(name)
    }

    pub fn alter_of(&self, resource_type: i8, name: &str, changes: &[(i8, &str)]) -> Answer {
        let mut request = alteration_request(name, changes);
        request.resources[0].resource_type = resource_type;
        answer(self.call(&request).responses[0].error_code, ())
    }
}
