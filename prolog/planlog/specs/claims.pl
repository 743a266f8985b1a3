:- module(planlog_claims,
          [plan_native/1, expert_ops/2, host_tool/1, no_direct_tool/1, direct_tools/1, effect_class/2, capability/2,
           boundary/1]).
:- encoding(utf8).

/** <module> What a design doc can claim, as relations

library(planlog) exports these, so a true claim is a true query. An op is Name/Arity. A list of ops is the whole set, in
any order; left open, it comes back in the order of the op table. expert_owned/2 and direct_tool/1 are in ops.pl.
*/

:- use_module(library(lists), [permutation/2]).
:- use_module('../ops', [direct_tool/1, expert_owned/2, op_capability/2, op_effect_class/2, op_route/2]).

%!  plan_native(?Op) is nondet.
%!  plan_native(+Ops:list) is semidet.
%
%   Op runs at the plan layer, with no expert before it. Or Ops are all the ops that do.

plan_native(Ops) :-
    is_list(Ops),
    !,
    whole_set(Op, op_route(Op, plan_native), Ops).
plan_native(Op) :-
    op_route(Op, plan_native).

%!  expert_ops(?Expert:atom, ?Ops:list) is nondet.

expert_ops(Expert, Ops) :-
    bagof(Op, expert_owned(Op, Expert), All),
    same_set(All, Ops).

%!  host_tool(?Op) is nondet.

host_tool(Op) :-
    op_route(Op, host_tool).

%!  no_direct_tool(?Op) is nondet.
%
%   Op is an op that a model reaches only through a plan.

no_direct_tool(Op) :-
    op_route(Op, _),
    \+ direct_tool(Op).

%!  direct_tools(?Ops:list) is semidet.

direct_tools(Ops) :-
    whole_set(Op, direct_tool(Op), Ops).

%!  effect_class(?Op, ?Class:atom) is nondet.

effect_class(Op, Class) :-
    op_effect_class(Op, Class).

%!  capability(?Op, ?Capability) is nondet.

capability(Op, Capability) :-
    op_capability(Op, Capability).

%!  boundary(?Stages:list(atom)) is semidet.
%
%   Every effect passes Stages, in this order.

boundary([schema, capability, authority, admission, dispatch, observe]).

whole_set(Op, Goal, Ops) :-
    findall(Op, Goal, All),
    same_set(All, Ops).

same_set(All, Ops) :-
    (   ground(Ops)
    ->  is_list(Ops), msort(All, Sorted), msort(Ops, Sorted)
    ;   once(permutation(All, Ops))
    ).
