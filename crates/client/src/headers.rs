//! A message's headers, whatever their names. `rdkafka`'s own way panics on one that is not UTF-8.

use std::{borrow::Cow, ffi::CStr, ptr, slice};

use rdkafka::{
    bindings::{rd_kafka_header_get_all, rd_kafka_message_headers},
    message::BorrowedMessage,
    types::RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR as FOUND,
};

#[expect(unsafe_code)]
pub fn headers<'a>(message: &'a BorrowedMessage) -> impl Iterator<Item = (Cow<'a, str>, Option<&'a [u8]>)> {
    let mut list = ptr::null_mut();
    // SAFETY: the message is alive, and owns the list.
    let has_list = unsafe { rd_kafka_message_headers(message.ptr(), &raw mut list) } == FOUND;
    (0..).take_while(move |_| has_list).map_while(move |index| {
        let (mut name, mut value, mut length) = (ptr::null(), ptr::null(), 0);
        // SAFETY: a header that is found has a terminated name, and a value that is null or of that length.
        // Both live as long as the message.
        unsafe {
            (rd_kafka_header_get_all(list, index, &raw mut name, &raw mut value, &raw mut length) == FOUND).then(|| {
                let value = (!value.is_null()).then(|| slice::from_raw_parts(value.cast(), length));
                (CStr::from_ptr(name).to_string_lossy(), value)
            })
        }
    })
}
