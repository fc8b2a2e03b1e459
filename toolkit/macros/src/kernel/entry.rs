//! The function that a kernel's entry point calls. It takes each argument by address, so that the
//! builder need not know the Rust ABI.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result};

use super::instance::{Instance, Param};

/// A block has 16 barriers, and the first is `sync_threads`'s.
const BARRIERS: u32 = 15;

pub(super) fn expand(instance: &Instance, safe: bool) -> Result<TokenStream> {
    // What the arguments borrow from, so that the kernel cannot take them to be `'static`.
    let scope = Ident::new("launch", Span::mixed_site());
    let (mut addresses, mut arguments, mut dynamic) = (Vec::new(), Vec::new(), Vec::new());
    let count = (instance.all_params.len() - instance.params().count()) as u32;
    let mut barrier = 0;
    for (i, param) in instance.all_params.iter().enumerate() {
        let Param { cfg, ty, .. } = param;
        let borrow = quote_spanned!(ty.span()=> &#scope);
        if param.is_shared {
            barrier += 1;
            if barrier > BARRIERS {
                let why = "a kernel can have 15 `#[shared]` parameters: make some of them a tuple";
                return Err(Error::new_spanned(ty, why));
            }
            arguments.push(quote! {
                #cfg ::cuda_std::__private::as_written::<#ty>(unsafe {
                    ::cuda_std::Shared::declare::<__Key<#barrier>>(#barrier, #count, #borrow)
                })
            });
            dynamic.push(
                quote!(#cfg let __dynamic = __dynamic + ::cuda_std::__private::dynamic::<#ty>();),
            );
            continue;
        }
        let address = format_ident!("__argument_{i}");
        addresses.push(quote!(#cfg #address: *const u8));
        arguments.push(match safe {
            true => {
                quote!(#cfg unsafe { ::cuda_std::__private::Value::<#ty>::lend(#address, #borrow) })
            }
            false => quote!(#cfg unsafe { ::cuda_std::__private::argument(#address) }),
        });
    }
    let shared = (barrier > 0).then(|| {
        quote! {
            struct __Key<const BARRIER: u32>;
            let __dynamic = 0;
            #(#dynamic)*
            ::core::assert!(__dynamic <= 1, "a kernel can have one copy of one `Dynamic`");
        }
    });
    // The host's build checks a safe kernel too, since editors show only its errors.
    let target = (!safe && barrier == 0).then(|| quote!(#[cfg(target_os = "cuda")]));
    // Another attribute could yet make the function unsafe, behind a safe launcher.
    let unsafety = (!safe).then(|| quote!(unsafe));
    let callee = &instance.callee;
    Ok(quote! {
        #shared

        #target
        #[allow(dead_code, deprecated, unused_imports, unused_unsafe, unused_variables)]
        unsafe extern "C" fn __warpsmith_entry(#(#addresses),*) {
            use ::cuda_std::__private::Otherwise as _;
            let #scope = ();
            #unsafety { #callee(#(#arguments),*) }
        }
    })
}
