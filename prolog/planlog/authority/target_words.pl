:- module(planlog_target_words, [target_words/3, option_parts/3, without_hosts/2]).
:- encoding(utf8).

/** <module> A command's or a sync's target, read back into its options and words

Two commands never share a target, so nothing is lost on the way back.
*/

:- use_module(library(lists), [append/3]).

%!  target_words(+Target:string, -Options:list(string), -Words:list(string)) is semidet.
%
%   An option is `network` or `cwd=sub`. Fails for "?".

target_words(Target, Options, Words) :-
    Target \== "?",
    (   split_string(Target, "['", "", [_])
    ->  Options = [], split_string(Target, " ", "", Words)
    ;   string_codes(Target, Codes), once(phrase(target(Options, Words), Codes))
    ).

target(Options, Words) -->
    ( "[" -> words(Options), "] " ; { Options = [] } ),
    words(Words).

words([Word|Words]) -->
    pieces(Codes),
    { string_codes(Word, Codes) },
    ( " " -> words(Words) ; { Words = [] } ).

pieces(Codes) --> [Quote], { Quote == 0'\' ; Quote == 0'" }, !, quoted(Quote, Codes, Rest), pieces(Rest).
pieces([Code|Codes]) --> [Code], { Code \== 0'\s, Code \== 0'] }, !, pieces(Codes).
pieces([]) --> [].

quoted(Quote, Rest, Rest) --> [Quote], !.
quoted(Quote, [Code|Codes], Rest) --> [Code], quoted(Quote, Codes, Rest).

%!  option_parts(+Option:string, -Name:string, -Value) is det.
%
%   Value is `none` for an option that is only a name.

option_parts(Option, Name, Value) :-
    (   sub_string(Option, Before, 1, After, "=")
    ->  sub_string(Option, 0, Before, _, Name),
        sub_string(Option, _, After, 0, Value)
    ;   Name = Option,
        Value = none
    ).

%!  without_hosts(+Target:string, -Plain:string) is det.
%
%   The target with a plain `network` in the place of a list of hosts.

without_hosts(Target, Plain) :-
    (   sub_string(Target, 0, 1, _, "["),
        string_codes(Target, [_|Codes]),
        plain_network(Codes, Changed)
    ->  string_codes(Plain, [0'[|Changed])
    ;   Plain = Target
    ).

plain_network(Codes, Changed) :-
    phrase(pieces(Word), Codes, Rest),
    (   append(`network=`, _, Word)
    ->  append(`network`, Rest, Changed)
    ;   Rest = [0'\s|Later],
        plain_network(Later, ChangedLater),
        append(Written, Rest, Codes),
        append(Written, [0'\s|ChangedLater], Changed)
    ).
