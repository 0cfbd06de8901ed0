use domain::{Caller, Code, Identity, Operation, Role};

use crate::app::App;
use crate::error::{Error, Result};
use crate::submit::{ChangeRequest, SubmitOptions};

impl App {
    /// Removes someone from every tenant. Each tenant is a transaction of its own; asking again finishes the rest.
    pub async fn offboard(&self, caller: &Caller, who: &Identity, dry_run: bool) -> Result<Vec<Operation>> {
        caller.require(Role::PlatformAdmin)?;
        let options = SubmitOptions { dry_run, ..SubmitOptions::default() };
        let (mut operations, mut refusal) = (Vec::new(), None);
        for name in self.store.tenants_with(who).await? {
            match self.submit(caller, Some(name.clone()), ChangeRequest::RemoveMember(who.clone()), &options).await {
                Ok(operation) => operations.push(operation),
                Err(Error::Refused(problem)) if problem.code == Code::NotFound => {}
                Err(error) => {
                    tracing::warn!(tenant = %name, %error, "a member can't be removed");
                    refusal = refusal.or(Some(error));
                }
            }
        }
        refusal.map_or(Ok(operations), Err)
    }
}
