//! Jira and ServiceNow.
