//! SaslHandshake and SaslAuthenticate where no login is due. A login itself never gets this far.

use wire::{
    ErrorCode,
    messages::{sasl_authenticate::*, sasl_handshake::*},
};

use super::{Call, Close, Serve};

impl Serve for SaslHandshakeRequest {
    async fn serve(self, _: &mut Call<'_>) -> Result<SaslHandshakeResponse, Close> {
        Ok(SaslHandshakeResponse { error_code: ErrorCode::ILLEGAL_SASL_STATE, mechanisms: Vec::new() })
    }
}

impl Serve for SaslAuthenticateRequest {
    async fn serve(self, _: &mut Call<'_>) -> Result<SaslAuthenticateResponse, Close> {
        let error_message = Some("this listener has no SASL, or the login is over".into());
        Ok(SaslAuthenticateResponse { error_code: ErrorCode::ILLEGAL_SASL_STATE, error_message, ..Default::default() })
    }
}
