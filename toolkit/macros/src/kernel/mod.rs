//! `#[kernel]`: keeps the function as it is, describes it to the builder, and gives the host its
//! launcher.

mod instance;
pub(crate) mod launcher;
mod options;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, LitInt, PatType, Result, ReturnType, Signature};

use crate::function::Function;
use instance::{Instance, Param};

pub(crate) fn expand(options: TokenStream, function: &Function) -> Result<TokenStream> {
    let options = options::parse(options)?;
    let params = check_signature(&function.sig)?;
    // Nothing on the host can vouch for what a kernel does with a pointer.
    let safe = !matches!(function.sig.safety, syn::Safety::Unsafe(_))
        && !params.iter().any(|param| is_pointer(&param.ty));
    let instances = instance::all(&function.sig, &params, &options)?;
    let instances = instances.iter().map(|instance| {
        let checks = instance.params.iter().map(|Param { cfg, ty, .. }| {
            quote_spanned!(ty.span()=> #cfg ::cuda_std::__private::parameter_must_be_copy::<#ty>();)
        });
        let max_threads = bound(&instance.max_threads, 1024, "max_threads");
        let min_blocks = bound(&instance.min_blocks, 32, "min_blocks");
        let descriptor = descriptor(instance, safe, &max_threads, &min_blocks);
        let launcher = launcher::expand(function, instance, safe);
        let cfg = &instance.cfg;
        quote! {
            #cfg
            #[allow(unused_braces)]
            const _: () = {
                #(#checks)*
                // Without this, a constant that only a bound names would be dead code on the host.
                #[cfg(not(target_os = "cuda"))]
                const _: [usize; 2] = [#max_threads, #min_blocks];
                #[cfg(target_os = "cuda")]
                const _: () = { #descriptor };
            };
            #cfg
            ::cuda_std::__on_host! { #launcher }
        }
    });
    Ok(quote! {
        #[allow(dead_code)]
        #function
        #(#instances)*
    })
}

fn is_pointer(ty: &syn::Type) -> bool {
    match ty {
        syn::Type::Group(group) => is_pointer(&group.elem),
        _ => matches!(ty, syn::Type::Ptr(_)),
    }
}

fn check_signature(signature: &Signature) -> Result<Vec<&PatType>> {
    let refuse = |at: &dyn ToTokens, why: &str| Err(Error::new_spanned(at, why));
    if let ReturnType::Type(_, ty) = &signature.output {
        return refuse(
            ty,
            "a kernel cannot return a value: write it through a pointer parameter",
        );
    }
    if let Some(token) = &signature.asyncness {
        return refuse(token, "a kernel cannot be `async`");
    }
    let params = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(param) => Ok(param),
        FnArg::Receiver(receiver) => {
            Err(Error::new_spanned(receiver, "a kernel cannot take `self`"))
        }
    });
    params.collect()
}

/// A static that the builder finds by its section, and a function that takes each argument by
/// address, so that the builder need not know the Rust ABI.
fn descriptor(
    instance: &Instance,
    safe: bool,
    max_threads: &TokenStream,
    min_blocks: &TokenStream,
) -> TokenStream {
    let Instance { callee, params, .. } = instance;
    let name = instance.name.unraw().to_string();
    let cfgs: Vec<&TokenStream> = params.iter().map(|param| &param.cfg).collect();
    let arguments: Vec<Ident> = (0..params.len())
        .map(|i| format_ident!("__argument_{i}"))
        .collect();
    let described = params.iter().map(
        |Param {
             cfg,
             name,
             spelling,
             ty,
             ..
         }| { quote!(#cfg ::cuda_std::__describe_parameter!(#name, #spelling, #ty)) },
    );
    quote! {
        #[allow(deprecated)]
        unsafe extern "C" fn __warpsmith_entry(#(#cfgs #arguments: *const u8),*) {
            unsafe { #callee(#(#cfgs ::cuda_std::__private::argument(#arguments)),*) }
        }

        #[used]
        #[unsafe(link_section = ".warpsmith.kernel")]
        static __WARPSMITH_KERNEL: ::cuda_std::__private::Kernel = ::cuda_std::__private::Kernel {
            name: ::cuda_std::__private::List::text(#name),
            entry: __warpsmith_entry as *const (),
            params: ::cuda_std::__private::List::new(&[#(#described),*]),
            max_threads: #max_threads,
            min_blocks: #min_blocks,
            safe: #safe as usize,
        };
    }
}

/// A launch bound as a constant that checks its own range, or zero if there is none.
fn bound(value: &Option<TokenStream>, most: u32, name: &str) -> TokenStream {
    let Some(value) = value else {
        return quote!(0);
    };
    let message = format!("`{name}` must be from 1 to {most}");
    let most = LitInt::new(&most.to_string(), value.span());
    // The lints are for the user's code, and the expression's span makes this look like theirs.
    quote_spanned!(value.span()=> {
        #[allow(unused_parens, clippy::unnecessary_cast)]
        let bound = (#value) as usize;
        ::core::assert!(::core::matches!(bound, 1..=#most), #message);
        bound
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    #[test]
    fn misuse_is_named() {
        let plain: Function = parse_quote!(
            fn k() {}
        );
        let cases: [(TokenStream, Function, &str); 10] = [
            (
                quote!(),
                parse_quote!(
                    fn k() -> u32 {
                        1
                    }
                ),
                "cannot return",
            ),
            (
                quote!(),
                parse_quote!(
                    async fn k() {}
                ),
                "`async`",
            ),
            (
                quote!(),
                parse_quote!(
                    fn k<T>(x: T) {}
                ),
                "instances named",
            ),
            (
                quote!(instances(a = <u8, u8>)),
                parse_quote!(
                    fn k<T>(x: T) {}
                ),
                "has 1 generic",
            ),
            (quote!(instances(a = <u8>)), plain.clone(), "only a generic"),
            (
                quote!(),
                parse_quote!(
                    fn k(&self) {}
                ),
                "`self`",
            ),
            (
                quote!(),
                parse_quote!(
                    fn größe() {}
                ),
                "ASCII",
            ),
            (
                quote!(max_thread = 1),
                plain.clone(),
                "expected `max_threads`",
            ),
            (quote!(min_blocks = 1), plain.clone(), "needs `max_threads`"),
            (quote!(max_threads = 1, max_threads = 2), plain, "twice"),
        ];
        for (options, function, expected) in cases {
            let error = expand(options, &function).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
