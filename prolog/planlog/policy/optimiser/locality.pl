:- module(planlog_policy_locality, [is_local/3]).
:- encoding(utf8).

/** <module> Which rules can come to deny a step only if that step's own facts change

While a plan runs, its steps and their order stay as they are, and only what each step does becomes known. A local rule
then has to be asked about the one step again, and not about the whole plan.
*/

:- use_module(library(lists), [member/2]).

%!  is_local(+Step, +Body:list, +Rules:list) is semidet.
%
%   The body starts by finding Step, and asks what no other step does.

is_local(Step, Body, Rules) :-
    var(Step),
    Body = [fact(First)|_],
    arg(1, First, Found),
    Found == Step,
    call_with_inference_limit(about(Body, Step, Rules, []), 20_000, Result),
    Result \== inference_limit_exceeded,
    !.

%   about(+Body, +Step, +Rules, +Assumed): Assumed holds the helpers that are being followed, with Step's place in each.

about(Body, Step, Rules, Assumed) :-
    forall(member(Goal, Body), goal_about(Goal, Step, Rules, Assumed)).

goal_about(logic(_), _, _, _).
goal_about(test(_), _, _, _).
goal_about(fact(Fact), Step, _, _) :-
    functor(Fact, Name, _),
    ( memberchk(Name, [step, after, flows, plan_native, op_route]) -> true ; arg(1, Fact, Own), Own == Step ).
goal_about(not(Body), Step, Rules, Assumed) :-
    about(Body, Step, Rules, Assumed).
goal_about(count(_, Body, _), Step, Rules, Assumed) :-
    about(Body, Step, Rules, Assumed).
goal_about(or(Either, Or), Step, Rules, Assumed) :-
    about(Either, Step, Rules, Assumed),
    about(Or, Step, Rules, Assumed).
goal_about(helper(Call), Step, Rules, Assumed) :-
    compound_name_arity(Call, Name, Arity),
    ( arg(Place, Call, Given), Given == Step -> true ; Place = none ),
    (   memberchk(Name/Arity-Place, Assumed)
    ->  true
    ;   compound_name_arity(Head, Name, Arity),
        forall(member(rule(_, Head, Body), Rules),
               (   ( Place == none -> true ; arg(Place, Head, Inner) ),
                   about(Body, Inner, Rules, [Name/Arity-Place|Assumed])
               ))
    ).
